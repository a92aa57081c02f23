"""Many words of different lengths, without the room that padding takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from peanobench.data import PAD, Flags, Ints


@dataclass(frozen=True, eq=False)
class Ragged:
    """`indices` has the words end to end."""

    indices: Ints
    lengths: Ints

    @classmethod
    def of(cls, words: list[str]) -> Self:
        """From words that are coded as `symbols` tells."""
        codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), dtype="<i4")
        indices = codes.astype("<i2" if codes.max(initial=0) < 2**15 else "<i4")
        indices += PAD
        return cls(indices, np.fromiter(map(len, words), dtype="<i4"))

    def padded(self, chosen: Flags) -> Ints:
        lengths = self.lengths[chosen]
        inside = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(inside.shape, PAD, dtype=self.indices.dtype)
        padded[inside] = self.indices[np.repeat(chosen, self.lengths)]
        return padded
