"""The built-in methods, one to a file. Those named here are meant to be subclassed."""

from peanobench.methods.erm import Erm
from peanobench.methods.finetune import Finetune, Resizing, Stage

__all__ = ["Erm", "Finetune", "Resizing", "Stage"]
