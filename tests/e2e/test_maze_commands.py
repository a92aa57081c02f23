"""Mazes from the command line: one run, and what can be done with its record."""

import numpy as np
import pytest
from PIL import Image

import peanobench
from helpers import EXTRA, QUICK, assert_refused, export, output, peano
from maze_helpers import SMALL, SMALL_SOLVED, prim, serpent, solved
from peanobench.evaluation.mazes import maze_text, parse_mazes
from peanobench.reporting.maze_picture import COLOURS, LINE


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mazes")
    cell = "task=mazes", "method=successor", "depth=6"
    output("run", *cell, "task.test_examples=20", "logger=none", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def record(folder):
    (record,) = export(folder)
    return record


@pytest.fixture
def predict(folder, record):
    return lambda text, *more: peano("predict", record["id"], "-", *more, cwd=folder, stdin=text)


def test_the_successor_reaches_level_180_where_the_base_model_does_not(record):
    assert (record["model"], record["failed_stage"]) == ("message_passing", None)
    assert record["risk"]["180"] <= 0.01
    assert record["stages"]["base_model"]["risk"]["180"] == 1
    assert record["risk_by_kind"].keys() == {"backtracker", "kruskal"}


def test_weights_are_stored_as_plain_arrays(folder):
    with np.load(next(folder.glob("results/models/*.npz")), allow_pickle=False) as members:
        assert {members[name].dtype.name for name in members} == {"float32", "uint8"}


def test_predict_solves_large_mazes_of_other_kinds_in_their_order(predict):
    mazes = [prim(60, 60, 0), SMALL, serpent(60), prim(60, 60, 1), prim(3, 70, 2), prim(1, 2, 0)]
    result = predict("\r\n\r\n".join(mazes))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "\n".join(map(solved, mazes))


def test_python_takes_and_gives_one_maze_to_a_string(folder, record, caplog):
    result, mazes = peanobench.load(folder / "results")[record["id"]], [serpent(3), SMALL]
    assert result.predict(mazes) == list(map(solved, mazes))
    wrong, right = result.predict(mazes, level=6)
    assert (wrong != solved(serpent(3)), right) == (True, SMALL_SOLVED)
    assert "input 1, maze 1, line 1: the model's answer is wrong" in caplog.text
    with pytest.raises(peanobench.BadInput, match="input 2 holds 2 mazes"):
        result.predict([SMALL, f"{SMALL}\n{SMALL}"])


def test_a_level_too_low_for_a_maze_gives_the_models_own_marks(predict, folder, record):
    result = predict(serpent(3) + "\n" + SMALL, "--level", "6")
    wrong, right = result.stdout.split("\n\n")
    assert (result.returncode, right) == (0, SMALL_SOLVED)
    (maze,) = parse_mazes(serpent(3).splitlines(), "serpent")
    (marks,) = peanobench.load(folder / "results")[record["id"]].hypothesis(6)(maze.grid[None])
    assert wrong + "\n" == maze_text(maze.grid, marks == 1)
    assert "maze 1, line 1: the model's answer is wrong" in result.stderr


def test_mazes_with_a_loop_or_no_path_are_named_and_the_rest_are_answered(predict):
    looped, blocked = SMALL.replace("# #E", "#  E"), SMALL.replace("S ", "S#")
    result = predict("\n".join([looped, SMALL, blocked]))
    assert (result.returncode, result.stdout) == (1, "\n".join([looped, SMALL_SOLVED, blocked]))
    assert "maze 1, line 1: left unmarked, as it has a loop" in result.stderr
    assert "maze 3, line 17: left unmarked, as it has no path" in result.stderr


def test_a_bad_maze_is_refused_before_any_is_answered(predict):
    assert_refused(predict(SMALL + "\n" + SMALL.replace("E", "?")), "maze 2, line 12", "'?'")
    assert_refused(predict("\n\n"), "no maze")


def test_show_draws_the_path_growing_level_by_level(folder, record, tmp_path):
    command = "show", record["id"], "--draw", tmp_path / "new/a.png", "--maze", "-"
    output(*command, cwd=folder, stdin=SMALL)
    above_legend = np.array(Image.open(tmp_path / "new/a.png"))[: -2 * LINE]
    painted = {name: (above_legend == colour).all(axis=2).sum() for name, colour in COLOURS.items()}
    # Of the 7 characters between S and E, levels 1 to 6 mark 0, 1, 7, 7, 7 and 7.
    area = painted["start"] / 6
    assert [round(painted[name] / area) for name in ("marked", "missed")] == [29, 13]


def test_show_has_a_maze_of_its_own(folder, record, tmp_path):
    output("show", record["id"], "--draw", tmp_path / "a.png", cwd=folder)
    assert Image.open(tmp_path / "a.png").format == "PNG"


def test_show_refuses_what_it_cannot_draw(folder, record):
    def show(*options, stdin=""):
        return peano("show", record["id"], *options, cwd=folder, stdin=stdin)

    assert_refused(show("--draw", "a.svg"), ".png")
    assert_refused(show("--maze", "-"), "--draw")
    assert_refused(show("--draw", "a.png", "--maze", "-", stdin=SMALL.replace("S ", "S#")), "path")
    assert not list(folder.glob("a.*"))


def test_every_method_on_grids_runs_with_each_model_and_warns_of_a_wrong_path(tmp_path):
    sweep = "task=mazes,invert", "method=erm,successor,deep_thinking", "model=conv,message_passing"
    output("run", *EXTRA, *sweep, *QUICK, "depth=2", "logger=none", cwd=tmp_path)
    records = {(each["task"], each["method"], each["model"]): each for each in export(tmp_path)}
    assert [each["failed_stage"] for each in records.values()] == ["base_model"] * 12
    for method in "erm", "successor", "deep_thinking":
        untrained = records["mazes", method, "conv"]["id"]
        result = peano("predict", untrained, "-", cwd=tmp_path, stdin=SMALL)
        assert result.stdout.replace("X", " ") == SMALL
        assert "the model's answer is wrong" in result.stderr
    other = records["invert", "erm", "conv"]["id"]
    assert_refused(peano("predict", other, "-", cwd=tmp_path, stdin=SMALL), "has no mazes")
