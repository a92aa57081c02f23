"""What is printed for a maze is the model's answer, whatever the solver finds."""

import numpy as np

from peanobench.evaluation.mazes import answer_mazes, parse_mazes

MAZE = "#####\n#S E#\n# ###\n#   #\n#####\n"


def answer(*squares):
    def model(grids):
        marks = np.zeros_like(grids)
        for row, column in squares:
            marks[:, row, column] = 1
        return marks

    (found,) = answer_mazes(parse_mazes(MAZE.splitlines(), "mine.txt"), model)
    return found


def test_wrong_marks_are_shown_with_a_warning(caplog):
    assert answer((2, 1), (3, 1)) == ("#####\n#S E#\n#X###\n#X  #\n#####\n", True)
    assert "mine.txt, maze 1, line 1: the model's answer is wrong" in caplog.text
    assert "misses 1 of the path's 1 squares, and marks 2 off the path" in caplog.text


def test_right_marks_are_shown_with_none(caplog):
    assert (answer((1, 2)).text, caplog.text) == (MAZE.replace("S E", "SXE"), "")
