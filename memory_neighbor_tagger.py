"""The memory: examples and their vectors, in shards that never change."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from .examples_neighbor_tagger import Example, Mark
from .splitting_neighbor_tagger import Offsets, join_words

_SHARD_SIZE = 4096  # examples
_MOST_SMALL_SHARDS = 32
# Unit vectors are stored as 16-bit integers: their even steps round far less than float16's do.
_UNIT = 32767


@dataclass(frozen=True)
class Entry:
    """A stored example. Window i holds its words `edges[i]` to `edges[i + 1]`; `vectors` has a row per word."""

    example: Example
    edges: tuple[int, ...]
    vectors: Tensor

    @property
    def windows(self) -> list[Offsets]:
        return list(pairwise(self.edges))


def pack(vectors: Tensor, unit_length: bool) -> Tensor:
    """Vectors as the memory stores them."""
    return (vectors * _UNIT).round().to(torch.int16) if unit_length else vectors.clone()


def unpack(stored: Tensor) -> Tensor:
    return stored.float().div_(_UNIT) if stored.dtype == torch.int16 else stored


@dataclass(frozen=True, eq=False)
class Shard:
    """Entries that are saved together, as one JSON and one safetensors file."""

    entries: tuple[Entry, ...]
    files: dict[str, str] = field(default_factory=dict)  # the names it was last saved or loaded under

    def dump_examples(self) -> bytes:
        return json.dumps([_to_record(entry) for entry in self.entries], separators=(",", ":")).encode()

    def dump_vectors(self) -> bytes:
        return safetensors.torch.save({"vectors": torch.cat([entry.vectors for entry in self.entries])})

    @classmethod
    def load(cls, examples: bytes, vectors: bytes, files: dict[str, str]) -> "Shard":
        records = json.loads(examples)
        rows = safetensors.torch.load(vectors)["vectors"].split([record["windows"][-1] for record in records])
        return cls(tuple(map(_from_record, records, rows)), files)


def digest(content: bytes) -> str:
    """The part of a shard file's name that its content decides."""
    return hashlib.sha256(content).hexdigest()[:16]


def _to_record(entry: Entry) -> dict[str, Any]:
    example = entry.example
    at_spaces = tuple(join_words(example.text.split(" "))[1]) == example.offsets
    record = {
        "text": example.text,
        "offsets": None if at_spaces else list(chain.from_iterable(example.offsets)),
        "spans": example.spans,
        "plain": example.plain,
        "is_split": example.is_split,
        "source": example.source,
        "document": example.document,
        "checked_labels": None if example.checked_labels is None else sorted(example.checked_labels),
        "windows": entry.edges,
    }
    return {key: value for key, value in record.items() if value is not None and value is not False}


def _from_record(record: dict[str, Any], vectors: Tensor) -> Entry:
    text, flat, checked = record["text"], record.get("offsets"), record.get("checked_labels")
    example = Example(
        text=text,
        offsets=tuple(join_words(text.split(" "))[1] if flat is None else zip(flat[::2], flat[1::2], strict=True)),
        spans=tuple(Mark(*span) for span in record["spans"]),
        plain=record.get("plain", False),
        is_split=record.get("is_split", False),
        source=record.get("source"),
        document=record.get("document"),
        checked_labels=None if checked is None else frozenset(checked),
    )
    return Entry(example, tuple(record["windows"]), vectors)


@dataclass(frozen=True, eq=False)
class Memory:
    """One state of the memory. An edit makes a new one, which shares the shards that it did not touch.

    Attributes:
        encoded_with: The fingerprint of the weights and settings that the vectors came from.
    """

    shards: tuple[Shard, ...] = ()
    encoded_with: str = ""

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By id, in id order."""
        return dict(sorted((entry.example.id, entry) for shard in self.shards for entry in shard.entries))

    @cached_property
    def examples(self) -> dict[str, Example]:
        """By id, in id order."""
        return {id: entry.example for id, entry in self.entries.items()}

    def edited(self, put: Sequence[Entry] = (), remove: Collection[str] = ()) -> "Memory":
        """This memory without the ids in `remove`, and with `put` added or in place of entries with their ids."""
        gone = {*remove, *(entry.example.id for entry in put)}
        shards, loose = [], list(put)
        for shard in self.shards:
            kept = [entry for entry in shard.entries if entry.example.id not in gone]
            if len(kept) == len(shard.entries):
                shards.append(shard)
            else:
                loose += kept
        small = [shard for shard in shards if len(shard.entries) < _SHARD_SIZE // 2]
        if len(small) >= _MOST_SMALL_SHARDS:
            shards = [shard for shard in shards if shard not in small]
            loose += [entry for shard in small for entry in shard.entries]
        loose.sort(key=lambda entry: entry.example.id)
        shards += [Shard(tuple(loose[i : i + _SHARD_SIZE])) for i in range(0, len(loose), _SHARD_SIZE)]
        return Memory(tuple(shards), self.encoded_with)


def entry_from_windows(example: Example, vectors: Sequence[Tensor], unit_length: bool) -> Entry:
    """The entry of an example, from the vectors of each of its windows."""
    return Entry(example, tuple(accumulate(map(len, vectors), initial=0)), pack(torch.cat(list(vectors)), unit_length))
