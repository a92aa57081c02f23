"""Check that a change to the code moves no result: small runs of every method and model.

    python scripts/compare_revisions.py run STORE
    python scripts/compare_revisions.py compare STORE STORE

Do `run` once with the Python of each revision's environment, on one machine. `compare` then
wants the same ids, the same records and the same weights, bit for bit. It exits with 1 otherwise.
Revisions may hash a plugin's source in different ways, so its records are matched by their config.
Some cells round differently in a later revision, so only their ids are compared: a module that now
trains in groups, and what version 2 of the kernel took on.
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

PLUGINS = str(Path(__file__).resolve().parent.parent / "tests/stores/plugins")
COMMON = "depth=3 horizon=7 seed=[0,1] task.test_examples=30 eval.exact_level=30 logger=none"
WORDS = "task.examples=400 train.max_steps=600"
BRIEF = "task.examples=100 train.max_steps=60"
MAZES = "task=mazes task.examples=30 train.max_steps=120 train.batch_size=8"
RIVALS = "erm,groupdro,vrex,finetune,replay,ewc,progressive,prospective,oracle"
LM = "method=successor_lm method.inducer.steps=60"
ADAPTER = "method=successor_adapter method.inducer.steps=20"
SWEEPS = [
    f"{WORDS} task=dyck1,counting method={RIVALS} model=rnn,gru,lstm",
    f"{WORDS} task=dyck1,counting method=successor model=rnn,gru,lstm",
    f"{WORDS} method=successor depth=4 task=dyck1,counting,anbn",
    f"{WORDS} method=successor_rpni depth=4 task=dyck1,counting,anbn",
    f"{WORDS} method=chance,length_parity,symbol_counts task=dyck1,reverse,counting",
    f"{WORDS} {LM} method.inducer.pointer=none,names method.inducer.shuffle_rules=false,true",
    f"{WORDS} {ADAPTER} task=dyck1,counting",
    f"{BRIEF} {ADAPTER} model=transformer",
    f"{BRIEF} method={RIVALS} model=transformer task=dyck1,reverse",
    f"{BRIEF} method=successor model=transformer task=dyck1,reverse",
    f"{BRIEF} method=erm model=transformer model.positions=sinusoidal,rotary train.batch_size=300",
    f"{BRIEF} method=vrex method.warm_up=5 model=lstm,transformer train.kernel=false",
    f"{BRIEF} method={RIVALS} model=rnn,gru train.kernel=false",
    f"{BRIEF} method=ewc,progressive method.capacity=[grow,shrink] model=lstm,transformer",
    f"{BRIEF} method=erm,replay task=addition sizes.source=0,10 sizes.target=0,10",
    f"{MAZES} method={RIVALS},deep_thinking,chance model=message_passing,conv horizon=5",
    f"{MAZES} method=successor model=message_passing,conv horizon=5",
    f"{MAZES} method=successor method.inducer.signal=states method.inducer.copy_last=true",
    f"{MAZES} method={RIVALS} model=message_passing,conv horizon=5 train.kernel=false",
    f"{BRIEF} method={RIVALS} model=transformer task=dyck1,reverse train.kernel=false",
    f"{WORDS} task=streak method=erm,shift,hardest,window,drift",
    f"{BRIEF} task=tally,dyck1 method=erm,drift model=stack_rnn,summed,torch_gru,wide,narrow",
    f"{WORDS} method=small_replay,wary,hardest",
    f"{BRIEF} method=hardest,window model=transformer",
]
# For task=files, a data set of each form: the column of its answers, and a word's answer.
FILES: dict[str, tuple[str, Callable[[str], str]]] = {
    "word": ("label", lambda word: str(word.count("a") % 2)),
    "positions": ("label", lambda word: " ".join(word.upper())),
    "seq2seq": ("output", lambda word: word[::-1]),
}
# These differ between any two runs.
INCIDENTAL = "finished_at", "cost", "versions"


def sweeps_of_files(folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    words = ["".join(each) for length in range(2, 9) for each in product("ab", repeat=length)]
    for form, (column, answer) in FILES.items():
        rows = (f"{len(word) - 1},{word},{answer(word)}" for word in words)
        (folder / form).write_text("\n".join([f"level,input,{column}", *rows]))
    return [f"{BRIEF} task=files task.path={folder / form} method=erm,replay" for form in FILES]


def run(store: Path) -> None:
    # The successor is compared as release 0.1.0 had it, without programs.
    has_programs = find_spec("peanobench.programs") is not None
    # Both revisions get the same path, since a record has it.
    for sweep in *SWEEPS, *sweeps_of_files(store.parent / "compared-files"):
        overrides = [*COMMON.split(), *sweep.split(), f"store={store}", "hydra.launcher.cores=1"]
        command = [sys.executable, "-m", "peanobench", "run", "--config-dir", PLUGINS, *overrides]
        if has_programs and "method=successor" in overrides:
            command.append("method.programs=false")
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def contents(store: Path) -> dict[str, dict[str, Any]]:
    """For each id, the fields of its record and its model, with arrays as their bytes."""
    found = {}
    for path in (store / "records").glob("*.json"):
        record = json.loads(path.read_text()) | dict.fromkeys(INCIDENTAL)
        if record["method"] == "successor":
            # Its priors now name programs too, also where it is run without them.
            record["given"].pop("priors")
        # This key has an effect on more models than it had.
        if "train.kernel" in record.get("no_effect", []):
            record["no_effect"].remove("train.kernel")
        if record["config"].pop("sources", None):
            record["id"] = json.dumps([record["config"], record["seed"]], sort_keys=True)
        model = _model(store / "models" / f"{path.stem}.npz")
        found[record["id"]] = record | {"stored model": model}
    return found


def _model(path: Path) -> object:
    with np.load(path) as arrays:

        def expanded(node: dict[str, Any]) -> object:
            if "$array" in node:
                array = arrays[node["$array"]]
                return array.dtype.str, array.shape, array.tobytes()
            # Release 0.1.0 put a plugin's state under this key.
            return node.get("own", node)

        return json.loads(arrays["outline"].tobytes(), object_hook=expanded)


def _rounding_anew(before: dict[str, Any], after: dict[str, Any]) -> str | None:
    """Name the model or the method that makes two records of one id differ, if there is one."""
    if before["training_path"] == "single" != after["training_path"]:
        return str(before["model"])
    if before.get("kernel_version", 1) == after.get("kernel_version", 1):
        return None
    # The plugin `wary` extends the first.
    parts = {"successor_lm", "wary", "successor_adapter"}
    if before["config"]["train"].get("kernel", True):
        parts |= {"conv", "ewc", "transformer"}
    return next((before[key] for key in ("model", "method") if before[key] in parts), None)


def compare(first: Path, second: Path) -> int:
    old, new = contents(first), contents(second)
    differences = [f"{id_} is in one store only" for id_ in old.keys() ^ new.keys()]
    anew = Counter[str]()
    for id_ in sorted(old.keys() & new.keys()):
        before, after = old[id_], new[id_]
        if part := _rounding_anew(before, after):
            anew[part] += 1
            continue
        # A later revision may add fields.
        if fields := [key for key in before if before.get(key) != after.get(key)]:
            cell = "{task} {method} {model}".format(**before)
            differences.append(f"{id_} ({cell}) differs in {', '.join(fields)}")
    for part, count in anew.items():
        print(f"{count} records of {part} now round differently")
    print(*differences, f"{len(old)} records, {len(differences)} differences", sep="\n")
    return int(bool(differences) or not old)


def main() -> None:
    match sys.argv[1:]:
        case ["run", store]:
            run(Path(store))
        case ["compare", first, second]:
            sys.exit(compare(Path(first), Path(second)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
