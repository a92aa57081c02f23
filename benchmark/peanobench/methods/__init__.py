"""The built-in methods, one to a file. Those named here are meant to be subclassed."""

from peanobench.methods.erm import Erm
from peanobench.methods.finetune import Finetune, Resizing, Stage
from peanobench.methods.inductive import OnAutomata

__all__ = ["Erm", "Finetune", "OnAutomata", "Resizing", "Stage"]
