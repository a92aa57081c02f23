"""Names that plugins written for release 0.1.0 may use, and that must go on working.

Only `MOVED` ever grows: add to it when a class that a YAML file can name is moved or renamed.
"""

from typing import Any

MOVED = {
    "peanobench.extraction.lstar.LStar": "successors.extraction.LStar",
    "peanobench.models.recurrent.gru": "models.recurrent.Gru",
    "peanobench.models.recurrent.lstm": "models.recurrent.Lstm",
    "peanobench.models.recurrent.rnn": "models.recurrent.Rnn",
    "peanobench.paradigms.deep_thinking.DeepThinking": "methods.deep_thinking.DeepThinking",
    "peanobench.paradigms.erm.Erm": "methods.erm.Erm",
    "peanobench.paradigms.groupdro.GroupDro": "methods.groupdro.GroupDro",
    "peanobench.paradigms.inductive.Inductive": "methods.inductive.Inductive",
    "peanobench.paradigms.lifelong.ewc.Ewc": "methods.ewc.Ewc",
    "peanobench.paradigms.lifelong.finetune.Finetune": "methods.finetune.Finetune",
    "peanobench.paradigms.lifelong.progressive.Progressive": "methods.progressive.Progressive",
    "peanobench.paradigms.lifelong.replay.Replay": "methods.replay.Replay",
    "peanobench.paradigms.on_weights.OnWeights": "methods.inductive.OnWeights",
    "peanobench.paradigms.passive.Passive": "methods.rpni.InductiveRpni",
    "peanobench.paradigms.prospective.Prospective": "methods.prospective.Prospective",
    "peanobench.paradigms.references.chance.Chance": "methods.references.Chance",
    "peanobench.paradigms.references.oracle.Oracle": "methods.oracle.Oracle",
    "peanobench.paradigms.references.shortcuts.length_parity": "methods.references.LengthParity",
    "peanobench.paradigms.references.shortcuts.symbol_counts": "methods.references.SymbolCounts",
    "peanobench.paradigms.vrex.Vrex": "methods.vrex.Vrex",
    "peanobench.reporting.logger.NoLogger": "reporting.loggers.NoLogger",
    "peanobench.reporting.wandb_logger.WandbLogger": "reporting.loggers.WandbLogger",
    "peanobench.successors.adapter.inducer.AdapterInducer": "successors.adapter.AdapterSuccessor",
    "peanobench.successors.block.inducer.BlockInducer": "successors.block.BlockSuccessor",
    "peanobench.successors.edit_rule.inducer.EditRuleSuccessor": (
        "successors.edit_rule.successor.EditRuleSuccessor"
    ),
    "peanobench.successors.language_model.inducer.LanguageModelInducer": (
        "successors.language_model.LanguageModelSuccessor"
    ),
}
"""The path that a class was released under, and where it is now within peanobench."""

_RELEASED_AS = {f"peanobench.{now}": released for released, now in MOVED.items()}


def current_path(target: str) -> str:
    return f"peanobench.{MOVED[target]}" if target in MOVED else target


def released_name(target: str) -> str:
    """Give the name under which a class enters the ids of plugins, whatever it is called now."""
    return _RELEASED_AS.get(target, target).rpartition(".")[2]


LEARNERS = ("peanobench.learners.stacked.StackedLearner", "peanobench.learners.blocks.BlockLearner")
"""What `train._target_` was in our own files. The model now decides how it is trained."""

TUNED = {
    "task": {"dyck1", "counting", "mazes"},
    "method": {
        *("erm", "groupdro", "vrex", "deep_thinking", "finetune", "replay", "ewc", "progressive"),
        *("prospective", "successor", "successor_lm", "successor_adapter"),
    },
    "model": {"rnn", "gru", "lstm", "transformer", "message_passing"},
}
"""A file in a user's folder that replaces one of these gets its tuned defaults, which are in its
ids. Other replacements never get a built-in's."""

NAMES = {
    "task": set[str](),
    "method": TUNED["method"]
    | {"successor_rpni", "chance", "oracle", "length_parity", "symbol_counts"},
    "model": TUNED["model"] | {"conv"},
}
"""A record of a user's code under one of these names may load with the built-in, which it replaced.
Under any other name it has nothing to do with a built-in."""


def _types(**types: str) -> dict[str, Any]:
    return {"_schema_": {name: {"type": kind} for name, kind in types.items()}}


_OPTIMISER = {"batch_size": "int", "learning_rate": "float", "weight_decay": "float"}
_LIFELONG = {"capacity": "any", "resize": "float"}
_LSTAR = {"extractor": _types(max_queries="int", max_states="int")}
_WRITER = _types(cell="str", hidden="int", dropout="float", steps="int", **_OPTIMISER)
_WRITER["_schema_"] |= {"pointer": {"default": "none"}, "shuffle_rules": {"default": False}}
_ADAPTER = _types(rank="int", adaptive="bool", label_share="float", steps="int", **_OPTIMISER)
_BLOCK = _types(
    signal="str",
    copy_last="bool",
    max_steps="int",
    attempt_steps="int",
    clip_norm="float",
    **_OPTIMISER,
)

SCHEMAS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "dyck1_paper": ("task", _types(corruptions="list[float]")),
    "counting": (
        "task",
        _types(distractors="bool", max_start="int", modulus="int | null") | {"modulus": None},
    ),
    "addition": ("task", _types(base="int")),
    "mazes": ("task", _types(generators="list[str]")),
    "recurrent": ("model", _types(hidden="int")),
    "conv": ("model", _types(hidden="int")),
    "message_passing": ("model", _types(hidden="int", noise="float", persistence="float")),
    "transformer": ("model", _types(hidden="int", layers="int", heads="int", positions="str")),
    "groupdro": ("method", _types(step_size="float")),
    "vrex": ("method", _types(penalty="float", warm_up="int")),
    "lifelong": ("method", _types(**_LIFELONG)),
    "replay": ("method", _types(**_LIFELONG, memory="int", share="float")),
    "ewc": ("method", _types(**_LIFELONG, penalty="float", fisher_examples="int")),
    "prospective": ("method", _types(embedding="str", frequencies="int")),
    "oracle": ("method", _types(probes="int")),
    "deep_thinking": ("method", _types(progressive="float")),
    "successor": ("method", _LSTAR),
    "own_successor": ("method", _types(reads="str", extractor="any") | _LSTAR),
    "successor_lm": ("method", _LSTAR | {"inducer": _WRITER}),
    "successor_rpni": ("method", {}),
    "successor_adapter": ("method", _types(snapshots="int") | {"inducer": _ADAPTER}),
    "successor_blocks": ("method", {"inducer": _BLOCK}),
    "logger": (None, {}),
    "wandb": (None, {"entity": None}),
}
"""For each `/schema/NAME` that a defaults list may have: its group, and what it adds to that."""
