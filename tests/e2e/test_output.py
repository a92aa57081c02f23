"""Standard output that is full, or that has the encoding of a Windows pipe."""

import subprocess
from pathlib import Path

import pytest

from board_helpers import put
from helpers import PEANO, environment


@pytest.fixture
def folder(tmp_path):
    put(tmp_path, "method=erm", [0.5], names={"method": "λ→é"})
    return tmp_path


def test_a_page_that_is_sent_to_a_file_is_utf_8_whatever_the_systems_encoding(folder):
    command = [*PEANO, "leaderboard", "--format", "html"]
    variables = environment(PYTHONIOENCODING="cp1252")
    page = subprocess.check_output(command, cwd=folder, env=variables).decode("utf-8")
    assert '<meta charset="utf-8">' in page
    assert "λ→é/rnn" in page


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
@pytest.mark.parametrize("argument", ["export", "--help"])
def test_a_failed_write_is_told_in_a_line(argument, folder):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*PEANO, argument], cwd=folder, stdout=full, stderr=subprocess.PIPE)
    told = b"peano: cannot write to standard output: No space left on device\n"
    assert (done.returncode, done.stderr) == (1, told)
