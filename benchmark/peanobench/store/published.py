"""The records that ship with peanobench: what a leaderboard needs of them, and no networks."""

import lzma
from functools import cached_property
from importlib.resources import files
from typing import Any, Literal, TypedDict

import msgspec
import numpy as np

from peanobench.data import State
from peanobench.store.record import Summary
from peanobench.store.store import Store

FILE = "published.json.xz"
EXPERIMENTS = "leaderboard", "frontier"


class Contents(TypedDict):
    """`automata` has those of each training level, under the id of a record that has any."""

    records: list[Summary]
    automata: dict[str, list[dict[str, Any]]]


class Published:
    """The records that ship with peanobench, read through the same methods as a `Store`."""

    def summaries(self) -> list[Summary]:
        return self._contents["records"]

    def state(self, record: Summary, only: Literal["automata"]) -> State:
        automata = [
            each | {key: np.array(each[key]) for key in ("transitions", "outputs")}
            for each in self._contents["automata"].get(record["id"], [])
        ]
        return {only: automata}

    @cached_property
    def _contents(self) -> Contents:
        text = lzma.decompress(files(__package__).joinpath(FILE).read_bytes())
        return msgspec.json.decode(text, type=Contents)


def packed(store: Store, records: list[Summary]) -> bytes:
    """Make the content of `FILE`, to publish these records of `store`."""
    automata = {each["id"]: store.state(each, only="automata")["automata"] for each in records}
    contents = Contents(records=records, automata={k: v for k, v in automata.items() if v})
    return lzma.compress(msgspec.json.encode(contents, enc_hook=np.ndarray.tolist))
