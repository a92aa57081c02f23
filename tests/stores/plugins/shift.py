# shift.py
import numpy as np

from peanobench import Automaton, Successor


class Shift(Successor):
    def fit(self, space, models, data, seed):
        before, last = models[-2:]
        if len(last) != len(before) + 1:
            return None
        return {
            "moves": last.transitions[-2:] - before.transitions[-2:],
            "outputs": last.outputs[-2:] - before.outputs[-2:],
        }

    def step(self, state, model):
        moves = np.vstack([model.transitions[:-1], model.transitions[-2:] + state["moves"]])
        outputs = np.append(model.outputs[:-1], model.outputs[-2:] + state["outputs"])
        return Automaton(moves, outputs, model.per_position)
