"""Write docs/api.md from the docstrings of the public names.

    python scripts/api_reference.py

The source is read and not imported, so the page is the same under any version of Python.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE, PAGE = ROOT / "benchmark", ROOT / "docs/api.md"
LISTS = "Args", "Attributes", "Raises"
SECTION = re.compile(rf"^({'|'.join(LISTS)}|Returns|Example):\n((?:    .*\n|\n(?=    ))+)", re.M)
INTRODUCTION = """# API reference

This page lists every public name. `python scripts/api_reference.py` writes it from the docstrings,
and a test runs its examples. They assume `import numpy as np`, `import torch`,
`from torch import nn`, and that the names on this page have been imported.
[From Python](python.md) and [Plugins](plugins.md) show how the parts go together.
"""

Definition = ast.ClassDef | ast.FunctionDef


@cache
def statements(module: str) -> list[ast.stmt]:
    path = SOURCE / module.replace(".", "/")
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    body = ast.parse(file.read_text("utf-8")).body
    # Names that are imported on first use are listed under `if TYPE_CHECKING`.
    return [each for node in body for each in (node.body if isinstance(node, ast.If) else [node])]


def public_modules() -> dict[str, list[str]]:
    found = {}
    for file in (SOURCE / "peanobench").rglob("*.py"):
        module = ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
        for node in statements(module):
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
                found[module] = ast.literal_eval(node.value)
    return dict(sorted(found.items()))


def entry(module: str, name: str) -> str:
    """Follow imports to where `name` is defined, and describe it."""
    body = statements(module)
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
            home = f"{module}.{node.module}" if node.level else str(node.module)
            return entry(home, name)
        if isinstance(node, Definition) and node.name == name:
            return "\n\n".join(filter(None, described(node)))
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            is_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            text = ast.literal_eval(ast.unparse(following)) if following and is_text else ""
            return "\n\n".join(filter(None, [code(ast.unparse(node)), as_markdown(text)]))
    raise LookupError(f"{module} has no {name}")


def described(node: Definition) -> Iterator[str]:
    yield code(signature(node))
    yield as_markdown(ast.get_docstring(node) or "")
    for member in node.body if isinstance(node, ast.ClassDef) else ():
        if not isinstance(member, ast.FunctionDef) or re.match("_[a-z]", member.name):
            continue
        if ast.get_docstring(member):
            yield f"#### `{node.name}.{member.name}`"
            yield from described(member)


def signature(node: Definition) -> str:
    if isinstance(node, ast.FunctionDef):
        returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        marks = [f"@{each}\n" for each in map(ast.unparse, node.decorator_list)]
        shown = "".join(each for each in marks if re.search("property|classmethod|abstract", each))
        return shown + wrapped(f"def {node.name}({ast.unparse(node.args)}){returns}")
    bases = ", ".join(each for each in map(ast.unparse, node.bases) if each[0] != "_")
    members = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
    functions = (each for each in node.body if isinstance(each, ast.FunctionDef))
    members += [signature(each) for each in functions if each.name == "__init__"]
    head = f"class {node.name}({bases})" if bases else f"class {node.name}"
    return "\n".join([head, *(textwrap.indent(each, "    ") for each in members)])


def wrapped(line: str) -> str:
    return textwrap.fill(line, 96, subsequent_indent="    ", break_on_hyphens=False)


def code(text: str, language: str = "python") -> str:
    return f"```{language}\n{text.strip()}\n```"


def as_markdown(docstring: str) -> str:
    """Turn the sections of a docstring in Google's style into lists and blocks of code."""

    def section(found: re.Match[str]) -> str:
        title, text = found[1], textwrap.dedent(found[2])
        if title in LISTS:
            items = re.sub(r"^(\S[^:\n]*):", r"- `\1`:", text, flags=re.M).replace("\n    ", "\n  ")
            return f"{title}:\n\n{items}"
        if title == "Returns":
            return f"Returns: {text}"
        prose, prompt, rest = text.partition(">>> ")
        if not prompt:
            raise ValueError(f"this example cannot be run:\n{text}")
        return f"{prose}{code(prompt + rest, 'pycon')}\n"

    return SECTION.sub(section, docstring + "\n").strip()


def page() -> str:
    parts = [INTRODUCTION.strip()]
    for module, names in public_modules().items():
        parts.append(f"## `{module}`")
        parts += [f"### `{name}`\n\n{entry(module, name)}" for name in names]
    return "\n\n".join([*parts, "Next: [Architecture](architecture.md)."]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
