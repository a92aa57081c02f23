"""The hints of a task whose answer is made of copies of its word's symbols."""

from abc import ABC, abstractmethod

import numpy as np

from peanobench.data import Ints


class CopyHints(ABC):
    @abstractmethod
    def _sources(self, places: Ints) -> Ints:
        """Put the `places` of a word's symbols in the order that the answer has them in."""

    def hint_loops(self, word: Ints) -> int:
        """One loop for each symbol, as Fan et al. (2025) have for copying."""
        return len(word)

    def hint_positions(self, word: Ints) -> Ints:
        """Each place in the answer has the position of the symbol that belongs there."""
        places = np.arange(1, len(word) + 1)
        return np.concatenate([places, self._sources(places)])
