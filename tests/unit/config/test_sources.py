"""The hash of a plugin's source."""

import pytest

from peanobench.config.sources import code_of, forget_edited, hash_files, source_of


def test_a_source_hash_follows_a_packages_own_imports_and_no_others(tmp_path, monkeypatch):
    modules = {
        "__init__": "",
        "model": "import torch\nfrom . import cell\nraise SystemExit('imported')",
        "cell": "from .deep.gates import GATES",
        "deep/gates": "GATES = 3",
        "task": "",
    }
    (tmp_path / "site-packages/theirs/deep").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")

    def hash_with(**changes):
        for name, text in (modules | changes).items():
            (tmp_path / f"site-packages/theirs/{name}.py").write_text(text)
        forget_edited()
        return source_of(["theirs.model.Net"])

    assert hash_with() == hash_with(task="# changed") != hash_with(**{"deep/gates": "GATES = 4"})
    assert hash_with(cell="not ( python") != hash_with()


@pytest.mark.parametrize(
    ("edited", "is_same"),
    [
        ("def f(x):  # why\r\n\r\n    return [ x,\n 'a' ]\r\n", True),
        ('"""About."""\ndef f(x):\n    """More."""\n    return [x, "a"]', True),
        ("def f(x): return [x, 'b']", False),
        ("def f(x): return [[x], 'a']", False),
        ("def f(x): return (x, 'a')", False),
        ("def f(x): return ['x', 'a']", False),
        ("def f(x=None): return [x, 'a']", False),
    ],
)
def test_comments_docstrings_and_layout_are_not_code(edited, is_same, tmp_path):
    (tmp_path / "one.py").write_text("def f(x): return [x, 'a']")
    (tmp_path / "other.py").write_bytes(edited.encode())
    assert (hash_files([tmp_path / "one.py"]) == hash_files([tmp_path / "other.py"])) is is_same


def test_a_docstring_that_the_code_reads_is_code(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(f'"S -> {name}"\nRULES = __doc__')
    assert hash_files([tmp_path / "a.py"]) != hash_files([tmp_path / "b.py"])


def test_data_files_may_move_together_but_not_swap(tmp_path):
    def hashed(folder, *texts):
        paths = [tmp_path / folder / f"level-{k}/rows.txt" for k in (1, 2)]
        for path, text in zip(paths, texts, strict=True):
            path.parent.mkdir(parents=True)
            path.write_text(text)
        return hash_files(paths)

    assert hashed("here", "a", "b") == hashed("there", "a", "b") != hashed("swapped", "b", "a")


def test_a_class_of_torchs_counts_by_its_name_alone():
    assert code_of("torch.nn.GRU") == set()
    assert source_of(["torch.nn.GRU"]) != source_of(["torch.nn.LSTM"])
