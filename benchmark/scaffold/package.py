"""Filling in the templates of one package, and writing them."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from peanobench.config.plugins.discovery import is_built_in, plugins
from peanobench.config.plugins.manifest import GROUP_OF_KIND
from peanobench.core.errors import BadInput

NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")
# Hydra or YAML would read these as something other than a name.
RESERVED = ("true", "false", "null", "none", "inf", "nan")
FIRST_COMMANDS = {
    "task": ["peano check task=$name", "peano run -m task=$name method=erm,successor"],
    "model": ["peano run -m model=$name method=erm,successor"],
    "method": ["peano run -m method=$name,erm"],
    "successor": ["peano run -m method=$name,successor"],
}


def write_package(kind: str, name: str) -> list[str]:
    """To ./`name`, whole or not at all. Returns the commands to go on with."""
    _check_name(kind, name)
    commands = [Template(each).substitute(name=name) for each in FIRST_COMMANDS[kind]]
    try:
        with TemporaryDirectory(dir=".", prefix=".") as temporary:
            for path, text in _files(kind, name, commands).items():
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


def _files(kind: str, name: str, commands: list[str]) -> dict[str, str]:
    # The prefix keeps the module apart from libraries, and from the folder ./name itself.
    module = f"peano_{name.lower().replace('-', '_')}"
    title = "".join(part.capitalize() for part in re.split("[-_]", name))
    places = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": f"{kind}.py",
        f"src/{module}/{name}.yaml": f"{kind}.yaml",
        f"tests/test_{module}.py": f"test_{kind}.py",
    }
    values = {
        "kind": kind,
        "name": name,
        "module": module,
        # The suffix keeps it apart from what the template imports.
        "Class": title + kind.capitalize(),
        "commands": "\n".join(commands),
    }
    templates = files(__package__) / "templates"
    return {
        path: Template((templates / f"{source}.tmpl").read_text("utf-8")).substitute(values)
        for path, source in places.items()
    }
