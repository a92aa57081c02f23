"""Network architectures, and the base classes that a model may use.

A model is built as `Class(inputs, hidden, **keys)`, where `keys` come from its YAML file. Most are
ordinary `nn.Module`s from (n, positions, inputs) to (n, positions, hidden), and need nothing here.
"""

from peanobench.models.blocks import Block, BlockModel, BlockStack, one_hot
from peanobench.models.readout import readout_for
from peanobench.models.sequence import Recurrent, SequenceModel

__all__ = [
    "Block",
    "BlockModel",
    "BlockStack",
    "Recurrent",
    "SequenceModel",
    "one_hot",
    "readout_for",
]
