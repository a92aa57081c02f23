"""Markdown, LaTeX, CSV and figures, with names that mean something in each."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from board_helpers import AWKWARD, board, put
from helpers import output, program


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    for task in AWKWARD:
        for method in AWKWARD:
            put(
                folder,
                "method=erm",
                [0.1, 0.2, 0.3, 0.4, 0.5],
                names={"task": task, "method": method},
            )
    output("leaderboard", "--out", "deep/out", cwd=folder)
    return folder / "deep/out"


def test_every_format_is_written_and_nothing_outside_the_folder(out):
    names = {"index.html", "leaderboard.md", "leaderboard.tex", "leaderboard.csv", "figures"}
    assert {path.name for path in out.iterdir()} == names
    assert list(out.parent.iterdir()) == [out]
    figures = list((out / "figures").iterdir())
    assert len(figures) == len(AWKWARD) + 1
    assert all(re.fullmatch(r"r[\w-]+\.pdf", path.name) for path in figures)


def test_a_figure_has_names_as_text_in_fonts_that_publishers_take(out):
    texts = []
    for path in (out / "figures").iterdir():
        assert b"/Type3" not in path.read_bytes()
        texts.append(subprocess.check_output([program("pdftotext"), path, "-"], text=True))
    assert all(any(f"{name}, depth 4" in text for text in texts) for name in AWKWARD)


def test_markdown_renders_names_as_they_are(out):
    html = MarkdownIt().enable("table").render((out / "leaderboard.md").read_text("utf-8"))
    page = ElementTree.fromstring(f"<page>{html}</page>")
    assert {each.tag for each in page.iter()} == {
        *("page", "h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td")
    }
    assert {f"{name}/rnn" for name in AWKWARD} <= {each.text for each in page.iter("td")}
    assert {f"{name}, depth 4" for name in AWKWARD} <= {each.text for each in page.iter("h2")}


def test_no_csv_cell_is_a_formula(out):
    tables = board(out.parents[1])
    assert set(tables["'=cmd(), depth 4"]) == {
        f"'{name}/rnn" if name == "=cmd()" else f"{name}/rnn" for name in AWKWARD
    }
    cells = [cell for table in tables.values() for line in table.values() for cell in line.values()]
    assert not any(cell.startswith("=") for cell in cells)


def compiled(tables, folder):
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}",
        "utf-8",
    )
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert run.returncode == 0, run.stdout.decode(errors="replace")
    assert b"Float too large" not in run.stdout
    return subprocess.check_output([program("pdftotext"), "paper.pdf", "-"], cwd=folder, text=True)


def test_the_latex_compiles_and_names_stay_text(out, tmp_path):
    text = compiled((out / "leaderboard.tex").read_text("utf-8"), tmp_path)
    for part in (
        "<script>alert(1)</script>/rnn",
        "=cmd()/rnn",
        "b&c/rnn",
        "../x/rnn",
        "5%",
        "U+2192",
    ):
        assert part in text


def test_the_latex_of_many_and_long_tables_compiles(tmp_path):
    for number in range(60):
        put(tmp_path, "method=erm", [0.5], names={"task": f"task{number}"})
        put(tmp_path, "method=erm", [0.5], names={"task": "task0", "method": f"method{number}"})
    text = compiled(output("leaderboard", "--format", "latex", cwd=tmp_path), tmp_path)
    assert "task59, depth 4" in text
    assert "method59/rnn" in text
