"""The hash of a plugin's source."""

from peanobench.config.sources import forget_edited, source_of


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
