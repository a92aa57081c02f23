import pytest
from aalpy import bisimilar, load_automaton_from_file

from helpers import SHARED, assert_refused, dyck, output, peano
from peanobench import Space
from peanobench.automata.algorithms import equivalent
from peanobench.io.dot_reader import read_levels
from peanobench.io.dot_writer import Notation, dot_text
from progressions.families import FAMILIES

OUTSIDE = SHARED / "data/progressions"
FAR = {"dyck1": 200, "counting": 200, "anbn": 200, "modulo": 200, "dyck2": 10, "shuffle2": 20}


def files(folder, depths, pairs=1):
    notation = Notation(Space("word", tuple("()[]"[: 2 * pairs]), ("0", "1")))
    for depth in depths:
        (folder / f"{depth}.dot").write_text(dot_text(dyck(depth, pairs), notation))
    return [f"{depth}.dot" for depth in depths]


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="needs the outside progressions")
@pytest.mark.parametrize("name", FAR)
def test_outside_progressions_are_exact_at_level_8_and_far_beyond(name, tmp_path):
    levels = [OUTSIDE / name / f"level-{level}.dot" for level in range(1, 6)]
    for level in 8, FAR[name]:
        told = output("induce", *levels, "--to", level, "--out", f"{level}.dot", cwd=tmp_path)
        assert "verdict: checked" in told.splitlines()
    kind = "moore" if FAMILIES[name].counts else "dfa"
    pair = tmp_path / "8.dot", OUTSIDE / name / "level-8.dot"
    assert bisimilar(*(load_automaton_from_file(file, kind) for file in pair))

    notation, (_, far) = read_levels([str(levels[0]), str(tmp_path / f"{FAR[name]}.dot")])
    truth = FAMILIES[name].at(FAR[name])
    assert "".join(notation.space.symbols) == FAMILIES[name].symbols
    assert far.transitions.tolist() == truth.transitions.tolist()
    assert [int(notation.label(each).split()[0]) for each in far.outputs] == truth.outputs.tolist()


@pytest.mark.parametrize(("given", "verdict"), [(2, "unchecked"), (3, "unchecked"), (4, "checked")])
@pytest.mark.parametrize("level", [2, 30])
def test_it_tells_the_rule_and_writes_any_level(given, verdict, level, tmp_path):
    levels = files(tmp_path, range(1, given + 1))
    result = peano("induce", *levels, "--to", level, "--out", "new/out.dot", cwd=tmp_path)
    told, is_guess = result.stdout, given < 4 and level > given
    assert (result.returncode, "only a guess" in result.stderr) == (0, is_guess)
    assert f"verdict: {verdict}" in told.splitlines()
    assert 'on "(": if "(" led nowhere, go to a new state' in told
    _, (_, written) = read_levels([str(tmp_path / name) for name in ("1.dot", "new/out.dot")])
    assert equivalent(written, dyck(level))


@pytest.mark.parametrize("depths", [(1, 2, 3, 5, 8), (1, 2, 4, 5, 6), (5, 6, 8, 9, 11)])
def test_irregular_steps_are_refuted_and_nothing_is_written(depths, tmp_path):
    (tmp_path / "out.dot").write_text("mine")
    result = peano("induce", *files(tmp_path, depths), "--to", 9, "--out", "out.dot", cwd=tmp_path)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "verdict: refuted")
    assert len(result.stderr.splitlines()) == 1
    assert (tmp_path / "out.dot").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "causes"),
    [
        ("1.dot --to 5 --out out.dot", ["too few levels", "1.dot"]),
        ("1.dot 3.dot 2.dot --to 5 --out out.dot", ["out of order", "2.dot"]),
        ("1.dot 9.dot --to 5 --out out.dot", ["cannot read 9.dot"]),
        ("1.dot 2.dot --to 0 --out out.dot", ["--to 0", "range"]),
        ("1.dot 2.dot 3.dot --to 100 --out out.dot", ["500,000 states", "level 17"]),
        ("1.dot 2.dot --to 5 --out ./2.dot", ["overwrite"]),
        ("1.dot 2.dot --to 5 --out .", ["cannot write"]),
        ("1.dot 2.dot --to 5 --out 1.dot/out.dot", ["cannot write"]),
        ("1.dot 2.dot --to 5 --out out.dot --kind mealy", ["1.dot, line", "input/output"]),
        ("1.dot 2.dot --out out.dot", ["--to"]),
    ],
)
def test_bad_input_is_refused_and_leaves_no_file(arguments, causes, tmp_path):
    levels = files(tmp_path, (1, 2, 3), pairs=2)
    assert_refused(peano("induce", *arguments.split(), cwd=tmp_path), *causes)
    assert sorted(path.name for path in tmp_path.iterdir()) == levels


def test_a_destination_that_links_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    result = peano("induce", *files(tmp_path, (1, 2)), "--to", 5, "--out", "loop", cwd=tmp_path)
    assert_refused(result, "cannot write loop")
