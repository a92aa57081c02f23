"""Which kind of class a user's method is."""

from functools import partial
from typing import Any

from lightning.pytorch import LightningModule

from peanobench.core.errors import BadInput
from peanobench.core.extending import Method, Successor
from peanobench.learners.network import NetworkLearner
from peanobench.paradigms.inductive import Inductive
from peanobench.paradigms.on_weights import OnWeights
from peanobench.paradigms.own.lit import LitMethod
from peanobench.paradigms.own.method import Tutored
from peanobench.paradigms.own.successors import OnAutomataInducer, OnWeightsInducer


def method_of(target: Any, learner: NetworkLearner, **options: Any) -> Any:
    bases = target.__mro__ if isinstance(target, type) else ()
    if (Successor in bases) != ("reads" in options and "extractor" in options):
        raise BadInput(f"{target!r}: 'kind: successor' goes with peanobench.Successor, and only so")
    if Successor in bases:
        reads, extractor = options.pop("reads"), options.pop("extractor")
        if reads == "weights":
            return OnWeights(learner, OnWeightsInducer(partial(target, **options)))
        return Inductive(learner, extractor, OnAutomataInducer(partial(target, **options)))
    if Method in bases:
        return Tutored(learner, partial(target, **options))
    if LightningModule in bases:
        return LitMethod(learner, partial(target, **options))
    return target(learner=learner, **options)
