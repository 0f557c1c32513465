"""The memory: examples and their vectors, in shards that never change."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .decoding_neighbor_tagger import Ints
from .examples_neighbor_tagger import Example
from .shards_neighbor_tagger import Entry, Shard, id_keys
from .vectors_neighbor_tagger import pack

SHARD_SIZE = 4096  # examples
_MOST_SMALL_SHARDS = 32
_ID = re.compile(r"[0-9a-f]{16}")


def digest(content: bytes) -> str:
    """The part of a file's name that its content decides."""
    return hashlib.sha256(content).hexdigest()[:16]


def entry_from_windows(example: Example, vectors: Sequence[Tensor], unit_length: bool) -> Entry:
    """The entry of an example, from the vectors of each of its windows."""
    edges = tuple(accumulate(map(len, vectors), initial=0))
    return Entry(example, edges, pack(torch.cat(list(vectors)), unit_length).cpu())


@dataclass(frozen=True, eq=False)
class Memory(Mapping[str, Example]):
    """One state of the memory: its examples by id, in id order. An example's *number* is its place in that order.

    An edit makes a new one, which shares the shards that it did not touch.

    Attributes:
        encoded_with: The fingerprint of the weights and settings that the vectors came from.
    """

    shards: tuple[Shard, ...] = ()
    encoded_with: str = ""

    def column(self, name: str) -> NDArray[Any]:
        """A column of every shard's table, end to end."""
        return np.concatenate([shard.column(name) for shard in self.shards] or [np.empty(0, dtype=np.int64)])

    @cached_property
    def order(self) -> Ints:
        """For each number, the example's row in such a column."""
        return np.argsort(self.column("ids").view(np.uint64))

    @cached_property
    def _ids(self) -> NDArray[np.uint64]:
        return self.column("ids").view(np.uint64)[self.order]

    @cached_property
    def _shard_edges(self) -> Ints:
        return np.cumsum([0, *map(len, self.shards)])

    def _place(self, number: int) -> tuple[Shard, int]:
        row = self.order[number]
        shard = self._shard_edges.searchsorted(row, side="right") - 1
        return self.shards[shard], int(row - self._shard_edges[shard])

    def example(self, number: int) -> Example:
        return Shard.example(*self._place(number))

    def entry(self, id: str) -> Entry | None:
        if not isinstance(id, str) or not _ID.fullmatch(id):
            return None
        [key] = id_keys([id])
        number = int(self._ids.searchsorted(key))
        return Shard.entry(*self._place(number)) if number < len(self) and self._ids[number] == key else None

    def __getitem__(self, id: str) -> Example:
        if (entry := self.entry(id)) is None:
            raise KeyError(id)
        return entry.example

    def __iter__(self) -> Iterator[str]:
        return (f"{key:016x}" for key in self._ids)

    def __len__(self) -> int:
        return int(self._shard_edges[-1])

    def examples(self) -> Iterator[Example]:
        """As `values`, but faster."""
        return map(self.example, range(len(self)))

    def compact_examples(self) -> list[Example]:
        """Those whose vectors have one byte a value."""
        compact = (shard for shard in self.shards if shard.table["vectors"].dtype == torch.int8)
        return [shard.example(number) for shard in compact for number in range(len(shard))]

    @cached_property
    def words(self) -> int:
        return sum(shard.words for shard in self.shards)

    @property
    def plain(self) -> bool:
        return bool(self.shards) and self.shards[0].summary["plain"]

    def counts(self, kind: str) -> Counter[str]:
        """For each label, the number of its "spans", or of the examples that are its "holders"."""
        total: Counter[str] = Counter()
        for shard in self.shards:
            total.update(shard.summary[kind])
        return total

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(self.counts("spans"))

    def edited(self, put: Sequence[Entry] = (), remove: Collection[str] = (), compact: bool = False) -> "Memory":
        """This memory without the ids in `remove`, and with `put` added or in place of entries with their ids.

        With `compact`, the shards that this makes keep one byte a value.
        """
        gone = np.isin(self.column("ids").view(np.uint64), id_keys({*remove, *(entry.example.id for entry in put)}))
        shards, loose = [], list(put)
        for shard, is_gone in zip(self.shards, np.split(gone, self._shard_edges[1:]), strict=False):
            if is_gone.any():
                loose += map(shard.entry, np.flatnonzero(~is_gone).tolist())
            else:
                shards.append(shard)
        small = [shard for shard in shards if len(shard) < SHARD_SIZE // 2]
        if len(small) >= _MOST_SMALL_SHARDS:
            shards = [shard for shard in shards if shard not in small]
            loose += [shard.entry(number) for shard in small for number in range(len(shard))]
        loose.sort(key=lambda entry: entry.example.id)
        shards += [Shard.of(loose[i : i + SHARD_SIZE], compact) for i in range(0, len(loose), SHARD_SIZE)]
        return Memory(tuple(shards), self.encoded_with)
