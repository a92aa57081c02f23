"""The type and range of every config key. The values are in the YAML files.

Keys of `TaskConfig`, `ModelConfig` and `MethodConfig` describe a component to the suite. Any
further key is an argument of the component's `_target_`.
"""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING, OmegaConf

from peanobench.core import limits
from peanobench.core.data import FORMS
from peanobench.core.limits import MAX_HIDDEN

PARADIGMS = ("invariance", "lifelong", "prospective", "inductive")
REFERENCE = "reference"
"""In place of a paradigm, for the rows that are never ranked."""
MAX_BATCH = 4096
MAX_STEPS = 100_000_000


def between(low: float, high: float) -> Any:
    return field(default=MISSING, metadata={"range": (low, high)})


def one_of(*choices: str) -> Any:
    return field(default=MISSING, metadata={"choices": choices})


@dataclass(kw_only=True)
class Component:
    _target_: str = MISSING


@dataclass(kw_only=True)
class TaskConfig(Component):
    description: str = ""
    version: int = MISSING
    form: str = one_of(*FORMS)
    horizon: int = between(2, limits.MAX_HORIZON)
    examples: int = between(2, limits.MAX_EXAMPLES)
    test_examples: int = between(2, limits.MAX_EXAMPLES)


@dataclass(kw_only=True)
class Dyck1PaperConfig(TaskConfig):
    corruptions: list[float] = MISSING


@dataclass(kw_only=True)
class CountingConfig(TaskConfig):
    distractors: bool = MISSING
    max_start: int = between(0, 9)
    modulus: int | None = None


@dataclass(kw_only=True)
class AdditionConfig(TaskConfig):
    base: int = between(2, 10)


@dataclass(kw_only=True)
class FilesConfig(TaskConfig):
    path: str | None = None
    read_as: str | None = None
    # Null until the data is read.
    version: Any = None
    form: Any = field(default=None, metadata={"choices": FORMS})
    horizon: Any = field(default=None, metadata={"range": (2, limits.MAX_HORIZON)})


@dataclass(kw_only=True)
class MazesConfig(TaskConfig):
    generators: list[str] = MISSING


@dataclass(kw_only=True)
class ModelConfig(Component):
    description: str = ""
    # For the leaderboard: what is built in, beyond what any network has.
    priors: str = ""
    family: str = MISSING
    forms: list[str] = MISSING
    # For peano tune: the values to try, under the dotted name of each key.
    search: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class SizedModelConfig(ModelConfig):
    hidden: int = between(1, MAX_HIDDEN)


@dataclass(kw_only=True)
class MessagePassingConfig(SizedModelConfig):
    noise: float = between(0, 1000)
    persistence: float = between(0, 1000)


@dataclass(kw_only=True)
class TransformerConfig(SizedModelConfig):
    layers: int = between(1, 64)
    heads: int = between(1, 128)
    positions: str = one_of("none", "sinusoidal", "rotary")


@dataclass(kw_only=True)
class MethodConfig(Component):
    description: str = ""
    # For the leaderboard: whether its answers use the test level, and what is built in.
    told_level: bool | None = None
    priors: str = ""
    paradigm: str = one_of(*PARADIGMS, REFERENCE)
    forms: list[str] = MISSING
    # None fits every family of models.
    families: list[str] | None = None
    # For a form, the one family that it takes then.
    only_with: dict[str, str] = field(default_factory=dict)
    min_depth: int = between(1, limits.MAX_DEPTH)
    # As a model's, and goes over it. A key with null is left out of the search.
    search: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class LStarConfig(Component):
    max_queries: int = between(1, 10_000_000)
    max_states: int = between(1, 10_000)


@dataclass(kw_only=True)
class OptimiserConfig(Component):
    batch_size: int = between(1, MAX_BATCH)
    learning_rate: float = between(0, 1000)
    weight_decay: float = between(0, 1000)


@dataclass(kw_only=True)
class LanguageModelConfig(OptimiserConfig):
    cell: str = one_of("rnn", "gru", "lstm")
    hidden: int = between(1, MAX_HIDDEN)
    dropout: float = between(0, 0.99)
    steps: int = between(1, MAX_STEPS)
    pointer: str = field(default="none", metadata={"choices": ("none", "places", "names")})
    shuffle_rules: bool = False


@dataclass(kw_only=True)
class BlockInducerConfig(OptimiserConfig):
    signal: str = one_of("labels", "states")
    copy_last: bool = MISSING
    max_steps: int = between(0, MAX_STEPS)
    attempt_steps: int = between(1, MAX_STEPS)
    clip_norm: float = between(1e-9, 1e9)


@dataclass(kw_only=True)
class AdapterInducerConfig(OptimiserConfig):
    rank: int = between(1, MAX_HIDDEN)
    adaptive: bool = MISSING
    label_share: float = between(0, 1)
    steps: int = between(1, MAX_STEPS)


@dataclass(kw_only=True)
class SuccessorRpniConfig(MethodConfig):
    inducer: Component = MISSING


@dataclass(kw_only=True)
class SuccessorConfig(MethodConfig):
    extractor: LStarConfig = MISSING
    inducer: Component = MISSING


@dataclass(kw_only=True)
class OwnSuccessorConfig(MethodConfig):
    reads: str = one_of("automata", "weights")
    extractor: LStarConfig = MISSING


@dataclass(kw_only=True)
class SuccessorLmConfig(SuccessorConfig):
    inducer: LanguageModelConfig = MISSING


@dataclass(kw_only=True)
class SuccessorBlocksConfig(MethodConfig):
    inducer: BlockInducerConfig = MISSING


@dataclass(kw_only=True)
class SuccessorAdapterConfig(MethodConfig):
    snapshots: int = between(0, 1000)
    inducer: AdapterInducerConfig = MISSING


@dataclass(kw_only=True)
class DeepThinkingConfig(MethodConfig):
    progressive: float = between(0, 1)


@dataclass(kw_only=True)
class GroupDroConfig(MethodConfig):
    step_size: float = between(0, 1000)


@dataclass(kw_only=True)
class VrexConfig(MethodConfig):
    penalty: float = between(0, 1e12)
    warm_up: int = between(0, MAX_STEPS)


@dataclass(kw_only=True)
class LifelongConfig(MethodConfig):
    # A phase or a list of them, which OmegaConf has no type for.
    capacity: Any = field(default=MISSING, metadata={"choices": ("grow", "fixed", "shrink")})
    resize: float = between(1, MAX_HIDDEN)


@dataclass(kw_only=True)
class ReplayConfig(LifelongConfig):
    memory: int = between(0, limits.MAX_EXAMPLES)
    share: float = between(0, 0.99)


@dataclass(kw_only=True)
class EwcConfig(LifelongConfig):
    penalty: float = between(0, 1e12)
    fisher_examples: int = between(1, limits.MAX_EXAMPLES)


@dataclass(kw_only=True)
class ProspectiveConfig(MethodConfig):
    embedding: str = one_of("fourier", "linear", "both")
    frequencies: int = between(1, 256)


@dataclass(kw_only=True)
class OracleConfig(MethodConfig):
    probes: int = between(2, limits.MAX_DEPTH)


@dataclass(kw_only=True)
class TrainConfig(OptimiserConfig):
    max_steps: int = between(1, MAX_STEPS)
    early_stop: bool = MISSING
    accelerator: str = one_of("cpu", "gpu", "auto", "cuda", "mps")
    kernel: bool = MISSING
    clip_norm: float = between(1e-9, 1e9)


@dataclass(kw_only=True)
class TrainBlocksConfig(TrainConfig):
    attempt_steps: int = between(1, MAX_STEPS)
    head_steps: int = between(0, MAX_STEPS)


@dataclass(kw_only=True)
class EvalConfig:
    decay: float = between(0, 1)
    reach_threshold: float = between(1e-9, 1)
    exact_level: int = between(1, limits.MAX_LEVEL)


@dataclass(kw_only=True)
class SizesConfig:
    target: int | None = between(0, limits.MAX_EXAMPLES)
    source: int | None = between(0, limits.MAX_EXAMPLES)


@dataclass(kw_only=True)
class TuneConfig:
    trials: int = between(1, limits.MAX_TRIALS)
    save: str | None = MISSING


@dataclass(kw_only=True)
class WandbConfig(Component):
    mode: str = one_of("offline", "online")
    project: str = MISSING
    entity: str | None = None


@dataclass(kw_only=True)
class RunConfig:
    task: Any = MISSING
    method: Any = MISSING
    model: Any = MISSING
    depth: int = between(1, limits.MAX_DEPTH)
    horizon: int | None = between(2, limits.MAX_HORIZON)
    # An integer or a list of them, which OmegaConf has no type for.
    seed: Any = MISSING
    train: TrainConfig = MISSING
    eval: EvalConfig = MISSING
    sizes: SizesConfig = MISSING
    tune: TuneConfig = MISSING
    tuned_by: str | None = MISSING
    logger: Any = MISSING
    store: str = MISSING
    sweep: str | None = MISSING
    checkpoint_seconds: float = between(0, 1e9)
    rerun: bool = MISSING
    dry_run: bool = MISSING


DESCRIPTORS = {"task": TaskConfig, "method": MethodConfig, "model": ModelConfig}


def register() -> None:
    """Let YAML files name a schema in their defaults, as in `- /schema/task@_here_`."""
    schemas = {
        **DESCRIPTORS,
        "run": RunConfig,
        "dyck1_paper": Dyck1PaperConfig,
        "counting": CountingConfig,
        "addition": AdditionConfig,
        "files": FilesConfig,
        "mazes": MazesConfig,
        "recurrent": SizedModelConfig,
        "conv": SizedModelConfig,
        "message_passing": MessagePassingConfig,
        "transformer": TransformerConfig,
        "groupdro": GroupDroConfig,
        "vrex": VrexConfig,
        "lifelong": LifelongConfig,
        "replay": ReplayConfig,
        "ewc": EwcConfig,
        "prospective": ProspectiveConfig,
        "oracle": OracleConfig,
        "train_blocks": TrainBlocksConfig,
        "deep_thinking": DeepThinkingConfig,
        "successor_adapter": SuccessorAdapterConfig,
        "successor_blocks": SuccessorBlocksConfig,
        "successor": SuccessorConfig,
        "own_successor": OwnSuccessorConfig,
        "successor_lm": SuccessorLmConfig,
        "successor_rpni": SuccessorRpniConfig,
        "logger": Component,
        "wandb": WandbConfig,
    }
    for name, schema in schemas.items():
        node = OmegaConf.structured(schema)
        if issubclass(schema, tuple(DESCRIPTORS.values())):
            # A plugin's YAML adds keys of its own. `validate` refuses any others.
            OmegaConf.set_struct(node, False)
        ConfigStore.instance().store(group="schema", name=name, node=node)
