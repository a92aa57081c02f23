"""The transformer's positional encodings. `places` counts the positions of a sequence from 0."""

import torch
from torch import Tensor, nn

LONGEST_WAVELENGTH = 10_000


def sinusoids(places: Tensor, width: int) -> Tensor:
    """A vector to add at each place t (Vaswani et al., 2017): (...,) to (..., width).

    Its units 2i and 2i + 1 are the sine and the cosine of t / 10000^(2i / width).
    """
    angles = _angles(places, width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)[..., :width]


def rotations(places: Tensor, width: int) -> Tensor:
    """The rotary encoding (Su et al., 2021): the same angles, as complex numbers of unit length.

    Each turns one pair of the units of a query or a key.
    """
    return (1j * _angles(places, width)).exp()


def randomised(places: Tensor, counts: Tensor, highest: int, training: bool) -> Tensor:
    """Randomised positions (Ruoss et al., 2023), to take the sinusoids of: (T,) to (n, T).

    A sequence of c tokens gets c distinct integers below `highest`, in rising order. So a short one
    in training shows the positions, and the distances, of a long one. `counts` has each c.

    Each training batch draws anew. Testing always makes the same draw, so that an answer can be
    repeated. Past c, as where an answer is fed back, the draw comes round again, `highest` higher.
    """
    generator = None if training else torch.Generator().manual_seed(0)
    drawn = torch.randperm(highest, generator=generator)[: int(counts.max())].to(places.device)
    counts = counts.clamp(max=highest)[:, None]
    is_own = torch.arange(len(drawn), device=places.device) < counts
    rising = drawn.where(is_own, highest).sort(dim=1).values
    return rising.gather(1, places % counts) + highest * (places // counts)


def alibi(places: Tensor, heads: int) -> Tensor:
    """ALiBi (Press et al., 2022): what to add to the attention logits, as (heads, T, keys).

    Head j, from 1, subtracts 2^(-8j / heads) times the distance from the query to the key.
    """
    slopes: Tensor = 2 ** (-8 * torch.arange(1, heads + 1, device=places.device) / heads)
    keys = torch.arange(int(places[-1]) + 1, device=places.device)
    return -slopes[:, None, None] * (places[:, None] - keys).abs()


class Coupled(nn.Module):
    """Position coupling (Cho et al., 2024): tokens that belong together share a learned vector.

    A task's hint gives each token a number p, such as the significance of a digit. Its vector is
    that of o + p, where o is random for each example in training, and 0 in testing. A token with
    p = 0 belongs with no other, and always has vector 0.

    Args:
        highest: The highest o + p that has a vector of its own.
        width: The width of the vectors.
    """

    def __init__(self, highest: int, width: int) -> None:
        super().__init__()
        self.highest, self.vectors = highest, nn.Embedding(highest + 1, width)

    def forward(self, hinted: Tensor) -> Tensor:
        if self.training:
            room = (self.highest + 1 - hinted.amax(dim=1, keepdim=True)).clamp(min=1)
            offsets = (torch.rand_like(room, dtype=torch.float32) * room).long()
            hinted = hinted + offsets * (hinted > 0)
        vectors: Tensor = self.vectors(hinted.clamp(max=self.highest))
        return vectors


def _angles(places: Tensor, width: int) -> Tensor:
    rates: Tensor = LONGEST_WAVELENGTH ** (-torch.arange(0, width, 2) / width)
    return places[..., None] * rates.to(places.device)
