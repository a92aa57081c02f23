"""The networks that continue a text: the paper's, and two that point at the names in it."""

from typing import Any

import torch
from torch import Tensor, nn

from peanobench.models.cells import CELLS
from peanobench.successors.language_model.notation import END, NAMES, SEPARATOR

# The logit of a name that the text lacks. Infinity would make gradients NaN.
NEVER = -1e9


class Writer(nn.Module):
    """To write a name, it must have carried that name in its state."""

    def __init__(self, tokens: int, cell: str, hidden: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, hidden)
        self.layer = CELLS[cell].layer(hidden, hidden, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.readout = nn.Linear(hidden, tokens)

    def forward(self, tokens: Tensor, carry: Any = None) -> tuple[Tensor, Any]:
        """Logits for the token after each of `tokens`."""
        hidden, carry = self.read(tokens, carry)
        return self.readout(hidden), carry

    def read(self, tokens: Tensor, carry: Any) -> tuple[Tensor, Any]:
        hidden, carry = self.layer(self.dropout(self.embedding(tokens)), carry)
        return self.dropout(hidden), carry

    @torch.inference_mode()
    def continue_text(self, text: list[int], most: int) -> list[int] | None:
        """Decode greedily, reading its own output. None if it has not ended in `most` tokens."""
        unread, carry, written = [*text, SEPARATOR], None, list[int]()
        while len(written) <= most:
            logits, carry = self(torch.tensor([unread]), carry)
            unread = [int(logits[0, -1].argmax())]
            if unread == [END]:
                return written
            written += unread
        return None


class PlacePointer(Writer):
    """The usual copy mechanism: it attends to a place in the text, and writes the name there."""

    def __init__(self, tokens: int, cell: str, hidden: int, dropout: float) -> None:
        super().__init__(tokens, cell, hidden, dropout)
        self.key, self.query = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)

    def forward(self, tokens: Tensor, carry: Any = None) -> tuple[Tensor, Any]:
        state, text = carry or (None, None)
        hidden, state = self.read(tokens, state)
        if text is None:
            # One token on, the state also knows the symbol that a name is the source of.
            keys = self.key(hidden[:, 1:]).relu()
            given = (tokens == SEPARATOR).cumsum(dim=1) == 0
            text = keys, tokens.clamp(max=NAMES).where(given, NAMES)[:, :-1]
        queries = self.query(hidden) / hidden.shape[-1] ** 0.5
        logits = self.point(queries, *text), self.readout(hidden)[..., NAMES:]
        return torch.cat(logits, dim=-1), (state, text)

    def point(self, queries: Tensor, keys: Tensor, names: Tensor) -> Tensor:
        """The logit of each name. `names` has the one at each place, or else `NAMES`."""
        scores = queries @ keys.mT
        best = scores.new_full((*scores.shape[:2], NAMES + 1), NEVER)
        return best.scatter_reduce(2, names[:, None].expand_as(scores), scores, "amax")[..., :NAMES]


class NamePointer(PlacePointer):
    """It attends to names, and knows each only by all the places where it occurs.

    So it can tell that a name is missing from some kind of rule, which no one place shows.
    """

    def read(self, tokens: Tensor, carry: Any) -> tuple[Tensor, Any]:
        every_name_alike = tokens.clamp(min=NAMES - 1)
        return super().read(every_name_alike, carry)

    def point(self, queries: Tensor, keys: Tensor, names: Tensor) -> Tensor:
        pooled = keys.new_zeros(len(keys), NAMES + 1, keys.shape[-1])
        pooled = pooled.scatter_reduce(1, names[..., None].expand_as(keys), keys, "amax")
        occurs = nn.functional.one_hot(names, NAMES + 1).any(dim=1, keepdim=True)
        return (queries @ pooled.mT).where(occurs, NEVER)[..., :NAMES]


WRITERS = {"none": Writer, "places": PlacePointer, "names": NamePointer}
