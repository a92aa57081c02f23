"""Applying the language model: each level's text is the last one's plus what the model wrote."""

from dataclasses import asdict

from peanobench.automata.table import Automaton
from peanobench.core.protocols import OutOfReach, State
from peanobench.core.randomness import stream
from peanobench.learners.network import one_thread, weights_of
from peanobench.successors.language_model.notation import NAMES, Malformed, Notation, shuffled
from peanobench.successors.language_model.writers import Writer


class LanguageModelSuccessor:
    """`names` is the order in which states get their names; `longest` caps an addition."""

    def __init__(
        self,
        writer: Writer,
        notation: Notation,
        names: list[int],
        longest: int,
        shuffle_rules: bool = False,
    ) -> None:
        self.writer, self.notation = writer.eval(), notation
        self.names, self.longest, self.shuffle_rules = names, longest, shuffle_rules
        self._additions: dict[tuple[int, ...], list[int] | None] = {}

    def __call__(self, model: Automaton, times: int) -> Automaton:
        text = None
        for done in range(times):
            if len(model) > NAMES:
                raise OutOfReach(f"all {NAMES} state names are in use", model, done)
            try:
                text = self._extended(text or self._named(model))
                model = self.notation.read(text)
            except Malformed as error:
                raise OutOfReach(f"the model's text is malformed: {error}", model, done) from None
        return model

    def state(self) -> State:
        return {
            "weights": weights_of(self.writer),
            "notation": asdict(self.notation),
            "names": self.names,
            "longest": self.longest,
        }

    def _named(self, model: Automaton) -> list[int]:
        text = self.notation.write(model)
        return [self.names[token] if token < NAMES else token for token in text]

    def _extended(self, text: list[int]) -> list[int]:
        key = tuple(text)
        if key not in self._additions:
            shown = shuffled(text, stream("rule order", *text)) if self.shuffle_rules else text
            with one_thread():
                self._additions[key] = self.writer.continue_text(shown, self.longest)
        if (addition := self._additions[key]) is None:
            raise Malformed("it does not end")
        if any(token < NAMES and token not in text for token in addition):
            raise Malformed("it names a state that does not exist")
        # The last level's new states get numbers past the vocabulary: the model never reads them.
        free = [name for name in self.names if name not in text]
        free += range(self.notation.size, self.notation.size + self.notation.new_states)
        new = [token for token in self.notation.new_tokens if token in addition]
        naming = dict(zip(new, free, strict=False))
        return text + [naming.get(token, token) for token in addition]
