"""Search for the shipped defaults, and write them to conf/tuned.

    python scripts/tune_defaults.py [TASK ...] [--store DIR]

It goes on from the trials that the store has.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

CONF = Path(__file__).resolve().parent.parent / "conf"
DEPTH = 3
# A method that adds a mechanism to another keeps that one's optimiser, so that their two rows
# differ in the mechanism alone. All its trials go to its own settings.
VARIANTS = {"erm": ["groupdro", "vrex"], "finetune": ["replay", "ewc"]}
EVERYWHERE = ["erm", "finetune", "progressive", "prospective", "successor", "successor_edit_rule"]
METHODS = {
    "dyck1": [*EVERYWHERE, "successor_adapter", "successor_lm"],
    "counting": [*EVERYWHERE, "successor_adapter"],
    "mazes": [*EVERYWHERE, "deep_thinking"],
}
# For erm, besides the task's own.
MODELS = {"dyck1": ["gru", "lstm", "transformer"], "counting": ["gru", "lstm"]}
# All the searches but those for stack_rnn are without these keys.
LEFT_OUT = "model.search={model.hidden:null,train.restarts:null}"
# Single searches, which hold out level 4. Two levels show too little of forgetting or of a drift.
CELLS = {
    "switchboard": [
        *("method=ewc", "train.learning_rate=0.01", "train.weight_decay=0.01", LEFT_OUT),
        # Of the usual penalties, the highest would win.
        "method.search={method.penalty:[1.0e+2,1.0e+3,1.0e+4,1.0e+5,1.0e+6,1.0e+7,1.0e+8]}",
    ],
    "drift": ["method=prospective", LEFT_OUT],
    "anbn": ["method=erm", "model=stack_rnn"],
    "dyck2": ["method=erm", "model=stack_rnn"],
}


POSITIONS = {"transformer": ["method.search={model.positions:[none,sinusoidal,rotary]}"]}


def tune(*overrides: str) -> list[str]:
    command = [sys.executable, "-m", "peanobench", "tune", f"tune.save='{CONF}'", *overrides]
    return shlex.split(subprocess.check_output(command, text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(METHODS | CELLS))
    parser.add_argument("--store", default="results", metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.tasks) - set(METHODS | CELLS):
        parser.error(f"no searches are listed for {', '.join(sorted(unknown))}")
    for task in options.tasks or METHODS | CELLS:
        cell = [f"task={task}", f"depth={DEPTH}", f"store='{options.store}'"]
        if task in CELLS:
            tune(*cell, "depth=4", *CELLS[task])
        cell.append(LEFT_OUT)
        for method in METHODS.get(task, []):
            chosen = tune(*cell, f"method={method}")
            optimiser = [each for each in chosen if each.startswith("train.")]
            for variant in VARIANTS.get(method, []):
                tune(*cell, f"method={variant}", *optimiser)
        for model in MODELS.get(task, []):
            tune(*cell, "method=erm", f"model={model}", *POSITIONS.get(model, []))


if __name__ == "__main__":
    main()
