"""The built-in methods, one to a file. Those named here are meant to be subclassed."""

from typing import TYPE_CHECKING

from peanobench.methods.inductive import OnAutomata
from peanobench.utils import on_first_use

if TYPE_CHECKING:
    from peanobench.methods.erm import Erm
    from peanobench.methods.finetune import Finetune, Resizing, Stage

__all__ = ["Erm", "Finetune", "OnAutomata", "Resizing", "Stage"]

# These need torch, so they are loaded on first use.
LAZY = {"Erm": "erm", **dict.fromkeys(("Finetune", "Resizing", "Stage"), "finetune")}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, LAZY)
