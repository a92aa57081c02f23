"""The maze task, its generators and solver, and the text form."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maze_helpers import SMALL, SMALL_SOLVED, all_paths, as_grid, as_text, prim
from maze_shortcuts import fill_dead_ends, straight_line
from peanobench.data import wrong_examples
from peanobench.errors import BadInput
from peanobench.evaluation.mazes import maze_text, parse_mazes
from peanobench.io.files import read_lines
from peanobench.tasks._mazes import GENERATORS, flaws, solve
from peanobench.tasks.mazes import Mazes
from peanobench.utils import stream

seeds = st.integers(0, 1000)


def places(flags):
    return set(map(tuple, np.argwhere(flags).tolist()))


def read(text, tmp_path):
    (tmp_path / "mazes.txt").write_bytes(text.encode())
    return parse_mazes(read_lines(file := str(tmp_path / "mazes.txt")), file)


@pytest.mark.parametrize("name", GENERATORS)
@given(st.integers(1, 4), st.integers(2, 9), seeds)
@settings(max_examples=30)
def test_a_generator_makes_spanning_trees(name, n, side, seed):
    for is_open in GENERATORS[name](n, side, stream(seed)):
        assert is_open[1::2, 1::2].all()
        assert not is_open[::2, ::2].any()
        assert is_open.sum() == is_open[1:-1, 1:-1].sum() == 2 * side**2 - 1
        regions = {cell: {cell} for cell in places(is_open) if cell[0] % 2 and cell[1] % 2}
        for row, column in places(is_open) - regions.keys():
            down, right = 1 - row % 2, 1 - column % 2
            joined = regions[row - down, column - right] | regions[row + down, column + right]
            regions |= dict.fromkeys(joined, joined)
        assert len(regions[1, 1]) == side**2


def test_kruskal_draws_each_tree_as_often_as_kruskals_own_algorithm():
    """On 2 x 2 cells the heaviest of four walls stays, and each is as likely."""
    trees = Counter(maze.tobytes() for maze in GENERATORS["kruskal"](4000, 2, stream(0)))
    assert sorted(trees.values()) == pytest.approx([1000] * 4, rel=0.1)


@pytest.mark.parametrize(("name", "share"), [("backtracker", 0.10), ("kruskal", 0.306)])
def test_the_generators_have_their_algorithms_known_shares_of_dead_ends(name, share):
    is_open = GENERATORS[name](10, 60, stream(0)).astype(int)
    doors = sum(np.roll(is_open, shift, axis) for shift in (-1, 1) for axis in (1, 2))
    assert (doors[:, 1::2, 1::2] == 1).mean() == pytest.approx(share, abs=0.01)


@given(st.integers(1, 40), st.integers(1, 6), seeds)
@settings(max_examples=30)
def test_labels_and_reference_mark_the_one_path_which_has_the_levels_length(level, n, seed):
    task, rng = Mazes(), stream(seed)
    tests = task.sample_test(level, n, rng), task.sample_long(level, 60, n, rng)
    for batch, fewest in (task.sample(level, n, rng), 1), *((each, level + 1) for each in tests):
        for grid, targets in zip(batch.inputs, batch.targets, strict=True):
            (path,) = all_paths(as_text(grid))
            assert places(targets == 1) == set(path)
            assert places(targets < 0) == places(grid == 0)
            assert fewest <= (len(path) - 1) / 2 <= level + 1
        assert not wrong_examples(task.reference(level)(batch.inputs), batch.targets).any()
    assert tests[1].inputs.shape[1:] == task.sample_test(60, 1, rng).inputs.shape[1:]


def test_both_generators_reach_the_last_level():
    batch = Mazes().sample_test(1000, 2, stream(0))
    assert batch.kinds.tolist() == ["backtracker", "kruskal"]
    assert (batch.targets == 1).sum(axis=(1, 2)).tolist() == [2003, 2003]


def test_training_has_every_length_up_to_the_levels():
    marked = (Mazes(["kruskal"]).sample(4, 200, stream(0)).targets == 1).sum(axis=(1, 2))
    assert set((marked - 1) // 2) == {1, 2, 3, 4, 5}


@given(seeds, st.lists(st.tuples(st.integers(0, 8), st.integers(0, 10)), max_size=5))
@settings(max_examples=150)
def test_in_a_damaged_maze_the_solver_finds_a_shortest_path_and_names_the_flaw(seed, damage):
    grid = as_grid(prim(4, 5, seed))
    for place in damage:
        grid[place] = {0: 1, 1: 0}.get(grid[place], grid[place])
    paths, (labels,), (flaw,) = all_paths(as_text(grid)), solve(grid[None]), flaws(grid[None])
    shortest = [set(path) for path in paths if len(path) == min(map(len, paths))]
    assert places(labels) in (shortest or [set()])
    assert ("no path" in flaw) == (not paths)
    assert len(paths) < 2 or "loop" in flaw
    assert damage or not flaw


def test_a_loop_beside_the_path_counts_and_one_out_of_reach_does_not():
    beside = "#######\n#S E  #\n### # #\n###   #\n#######\n"
    apart = "#########\n#S E#   #\n##### # #\n#####   #\n#########\n"
    assert [flaws(as_grid(text)[None])[0] for text in (beside, apart)] == ["it has a loop", ""]


def test_the_shortcuts_solve_what_they_should():
    grids, path = as_grid(SMALL)[None], solve(as_grid(SMALL)[None]) == 1
    assert [np.array_equal(fill_dead_ends(grids, n), path) for n in (3, 4)] == [False, True]
    corridor = as_grid("#######\n#E   S#\n#######\n")[None]
    assert np.array_equal(straight_line(corridor), corridor > 0)


@pytest.mark.parametrize("level", [7, 8, 12, 30, 180])
def test_the_shortcuts_fail_on_the_test_levels(level):
    batch = Mazes().sample_test(level, 200 if level < 100 else 20, stream(level))
    for marked in fill_dead_ends(batch.inputs, 6), straight_line(batch.inputs):
        assert wrong_examples(marked.astype(int), batch.targets).mean() >= 0.99


def test_text_is_read_and_written_as_it_is(tmp_path):
    (maze,) = read(SMALL, tmp_path)
    assert np.array_equal(maze.grid, as_grid(SMALL))
    assert maze_text(maze.grid, solve(maze.grid[None])[0] == 1) == SMALL_SOLVED


PAIR = SMALL + "\n" + prim(2, 4, 0)
SAVED = {
    "crlf": PAIR.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + PAIR,
    "empty lines": "\n\n" + PAIR.replace("\n\n", "\n\n \t\n\n") + "\n\n",
    "no last newline": PAIR.rstrip(),
    "trailing spaces": PAIR.replace("#\n", "# \t\n", 3),
    "indented": "".join("    " + line for line in PAIR.splitlines(keepends=True)),
    "solved already": PAIR.replace(SMALL, SMALL_SOLVED),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(way, tmp_path):
    assert "\n".join(as_text(maze.grid) for maze in read(SAVED[way], tmp_path)) == PAIR


@pytest.mark.parametrize("line", ["#S     ", " S    #"])
def test_a_gap_in_the_outer_wall_is_kept(line, tmp_path):
    text = SMALL.replace("#S    #", line)
    assert as_text(read(text, tmp_path)[0].grid) == text


FAULTS = {
    "line 12: 6 characters, where other lines have 7": SMALL.replace("# #E  #", "# #E #"),
    "line 9: 8 characters": "#" + SMALL,
    "line 9: this maze has no S": SMALL.replace("S", " "),
    "line 9: this maze has no E": SMALL.replace("E", " "),
    "line 12: a second S": SMALL.replace("E", "S"),
    "line 14: a second E": SMALL.replace("#     #", "#    E#"),
    "line 10: S is not on a cell": SMALL.replace("S ", " S"),
    "line 11: unknown character '█' in column 3": SMALL.replace("# ### #", "# █## #"),
    r"line 12: unknown character '\t'": SMALL.replace("E  ", "E\t"),
    "line 9: this maze is 7 characters wide and 14 high": SMALL + SMALL,
    "line 9: this maze is 3 characters wide and 1 high": "S E\n",
    "line 9: this maze is past the limit of 250 x 250": prim(1, 251, 0),
    "line 510: this maze is past the limit": prim(251, 1, 0),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_with_its_maze_and_line(cause, tmp_path):
    with pytest.raises(BadInput) as error:
        read(SMALL + "\n" + FAULTS[cause], tmp_path)
    assert f"mazes.txt, maze 2, {cause}" in str(error.value)


@pytest.mark.parametrize(("rows", "columns"), [(1, 250), (250, 1)])
def test_the_largest_side_is_read(rows, columns, tmp_path):
    (maze,) = read(prim(rows, columns, 0), tmp_path)
    assert maze.grid.shape == (2 * rows + 1, 2 * columns + 1)


def test_a_large_sample_is_made_in_parts(monkeypatch):
    monkeypatch.setattr("peanobench.tasks.mazes.CELLS_AT_ONCE", 200)
    batch = Mazes().sample_test(3, 21, stream(0))
    assert [len(path) for grid in batch.inputs for path in all_paths(as_text(grid))] == [9] * 21
