"""Writing a plugin package: from a template, or as a copy of a built-in."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import Any

from omegaconf import OmegaConf

from peanobench.config.plugins import BUILT_IN, GROUP_OF_KIND, built_in_file, is_built_in, plugins
from peanobench.errors import BadInput

NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")
# Hydra or YAML would read these as something other than a name.
RESERVED = ("true", "false", "null", "none", "inf", "nan")
FIRST_COMMANDS = {
    "task": ["peano check task=$name", "peano run -m task=$name method=erm,successor"],
    "model": ["peano run -m model=$name method=erm,successor"],
    "method": ["peano run -m method=$name,erm"],
    "successor": ["peano run -m method=$name,successor"],
}
# An import of one of the private modules that the built-in tasks share.
TASK_HELPER = re.compile(r"\bpeanobench\.tasks(?=(?:\.| import )(_\w+))")


def write_package(kind: str, name: str, built_in: str | None = None) -> list[str]:
    """Write a package to ./`name`, whole or not at all. Returns the commands to go on with."""
    _check_name(kind, name)
    # The prefix keeps the module apart from libraries, and from the folder ./name itself.
    module = f"peano_{name.lower().replace('-', '_')}"
    values = {"kind": kind, "group": GROUP_OF_KIND[kind], "name": name, "module": module}
    if built_in is None:
        sources, test, commands = _from_template(values)
    else:
        sources, test, commands = _from_built_in(values, built_in)
    values |= {"commands": "\n".join(commands), "code": next(iter(sources))}
    contents = {
        **{each: _filled(each, values) for each in ("pyproject.toml", "README.md")},
        **{f"src/{module}/{file}": text for file, text in sources.items()},
        f"tests/test_{module}.py": test,
    }
    try:
        with TemporaryDirectory(dir=".", prefix=".") as temporary:
            for path, text in contents.items():
                (file := Path(temporary, name, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, "utf-8")
            Path(temporary, name).rename(name)
    except OSError as error:
        raise BadInput(f"cannot write {name}: {error.strerror}") from error
    return [f"pip install -e ./{name}", *commands]


def _check_name(kind: str, name: str) -> None:
    if not NAME.fullmatch(name) or name.lower() in RESERVED:
        raise BadInput(
            f"{name!r} cannot be a name: it takes up to 64 letters, digits, _ and -, starts with a "
            f"letter, ends with a letter or digit, and is none of {', '.join(RESERVED)}"
        )
    if Path(name).exists():
        raise BadInput(f"./{name} is there already, and is left as it is")
    if is_built_in(key := (GROUP_OF_KIND[kind], name)) or key in plugins().by_key:
        raise BadInput(f"there is a {key[0]} {name} already; choose another name")


def _filled(template: str, values: dict[str, str]) -> str:
    text = (files(__package__) / "templates" / f"{template}.tmpl").read_text("utf-8")
    return Template(text).substitute(values)


def _from_template(values: dict[str, str]) -> tuple[dict[str, str], str, list[str]]:
    """Give the module's files, with its code first; then its test, and its first commands."""
    kind, name = values["kind"], values["name"]
    # The suffix keeps the class apart from what the template imports.
    words = *re.split("[-_]", name), kind
    values = values | {"Class": "".join(word.capitalize() for word in words)}
    sources = {
        "__init__.py": _filled(f"{kind}.py", values),
        f"{name}.yaml": _filled(f"{kind}.yaml", values),
    }
    commands = [Template(each).substitute(name=name) for each in FIRST_COMMANDS[kind]]
    return sources, _filled(f"test_{kind}.py", values), commands


def _from_built_in(values: dict[str, str], built_in: str) -> tuple[dict[str, str], str, list[str]]:
    """Give the same for a copy. Of an inductive method, the class to copy is its successor."""
    kind, group, name, module = (values[key] for key in ("kind", "group", "name", "module"))
    names = [file.stem for file in (BUILT_IN / group).glob("*.yaml")]
    if kind == "successor":
        names = [each for each in names if _has_successor(each)]
    if built_in not in names:
        raise BadInput.unknown(f"built-in {kind}", built_in, names)
    text = _yaml_of(group, built_in)
    keys: Any = OmegaConf.create(text)
    target = keys.get("inducer", keys)["_target_"]
    *_, file, class_name = target.split(".")
    sources = _code_of(target, module)
    sources["__init__.py"] = f'"""A copy of the built-in {kind} {built_in}."""\n'
    sources[f"{name}.yaml"] = text.replace(target, f"{module}.{file}.{class_name}")

    cell = [f"{group}={name}", *(["method=erm"] if group != "method" else [])]
    cell += ["task=mazes"] if keys.get("forms") == ["grid"] else []
    both = " ".join([f"{cell[0]},{built_in}", *cell[1:]])
    # The built-in may have tuned defaults, and the copy has none.
    commands = [f"peano run -m {both} tuned=none"]
    return sources, _filled("test_copy.py", values | {"cell": " ".join(cell)}), commands


def _has_successor(method: str) -> bool:
    return "inducer" in OmegaConf.create(_yaml_of("method", method))


def _yaml_of(group: str, name: str) -> str:
    """Give a built-in's YAML. If its class depends on the model's family, take that for words."""
    text = built_in_file((group, name)).read_text("utf-8")
    if "only_with" not in (written := OmegaConf.create(text)):
        return text
    keys: Any = OmegaConf.merge(OmegaConf.load(BUILT_IN / "successor/recurrent.yaml"), written)
    del keys["defaults"]
    only_with = keys.pop("only_with")
    keys.forms = [each for each in keys.forms if each not in only_with]
    keys.families = [each for each in keys.families if each not in only_with.values()]
    return OmegaConf.to_yaml(keys)


def _code_of(target: str, module: str) -> dict[str, str]:
    """Give the file of a built-in class, and those that it imports and that are not public."""
    _, package, *folders, file, _ = target.split(".")
    # Importing another package than that of the tasks may load torch.
    home = files("peanobench.tasks") if package == "tasks" else files("peanobench") / package
    folder = Path(str(home), *folders)
    sources, wanted = {}, [file]
    while wanted:
        if f"{(stem := wanted.pop())}.py" not in sources:
            text = (folder / f"{stem}.py").read_text("utf-8")
            wanted += TASK_HELPER.findall(text) + re.findall(r"^from \.(\w+) import", text, re.M)
            sources[f"{stem}.py"] = TASK_HELPER.sub(module, text)
    return sources
