"""A shard: examples that are saved together, as a JSON list and a table of numbers.

Tagging needs only the table, so a memory loads without reading an example. Each is decoded when it is first quoted.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .cells_neighbor_tagger import cell_table
from .examples_neighbor_tagger import Example, Mark
from .splitting_neighbor_tagger import join_words
from .vectors_neighbor_tagger import compacted, unpack

Lines = NDArray[np.uint8]
_NEWLINE = ord("\n")


@dataclass(frozen=True)
class Entry:
    """A stored example. Window i holds its words `edges[i]` to `edges[i + 1]`; `vectors` has a row per word."""

    example: Example
    edges: tuple[int, ...]
    vectors: Tensor


def letters_key(text: str) -> np.uint64:
    """A hash that texts share if they differ only in their spaces."""
    letters = "".join(text.split()).encode(errors="surrogatepass")
    return np.uint64(int.from_bytes(hashlib.blake2b(letters, digest_size=8).digest()))


def id_keys(ids: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([int(id, 16) for id in ids], dtype=np.uint64)


class Shard:
    """Examples in id order. It never changes.

    Attributes:
        lines: A JSON list with one item on each line: the summary, then the examples.
        summary: "plain", the "tags" and the "checked" label sets that the table numbers, and each label's counts.
        table: By example, "ids", "letters", "checked" and "windows" (how many); by window, "sizes"; by word, "tags"
            and "vectors". A compact shard also has its cells.
        files: The names that it was last saved or loaded under.
    """

    def __init__(
        self,
        lines: Lines,
        table: Mapping[str, Tensor],
        files: dict[str, str] | None = None,
        check: Callable[[Lines], object] = len,
    ) -> None:
        """`check` is given the lines before they are first used, and raises if they are damaged."""
        self._lines, self._check, self.table, self.files = lines, check, table, files or {}
        size = 1024
        while size < len(lines) and _NEWLINE not in lines[:size]:
            size *= 8
        self.summary: dict[str, Any] = json.loads(lines[1:size].tobytes().partition(b"\n")[0][:-1])
        self._examples: dict[int, Example] = {}

    @classmethod
    def of(cls, entries: Sequence[Entry], compact: bool) -> "Shard":
        examples = [entry.example for entry in entries]
        tags: dict[str, int] = {}
        checked: dict[frozenset[str] | None, int] = {}
        columns = {
            "ids": id_keys(example.id for example in examples).view(np.int64),
            "letters": np.array([letters_key(example.text) for example in examples]).view(np.int64),
            "checked": _narrow([checked.setdefault(example.checked_labels, len(checked)) for example in examples]),
            "windows": _narrow([len(entry.edges) - 1 for entry in entries]),
            "sizes": _narrow([end - start for entry in entries for start, end in pairwise(entry.edges)]),
            "tags": _narrow([tags.setdefault(tag, len(tags)) for example in examples for tag in example.tags]),
        }
        summary = {
            "plain": examples[0].plain,
            "tags": list(tags),
            "checked": [None if labels is None else sorted(labels) for labels in checked],
            "spans": Counter(span.label for example in examples for span in example.spans),
            "holders": Counter(label for example in examples for label in sorted(example.labels)),
        }
        lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in (summary, *map(_record, examples)))
        table = {name: torch.from_numpy(column) for name, column in columns.items()}
        table["vectors"] = torch.cat([entry.vectors for entry in entries])
        shard = cls(np.frombuffer(f"[{lines}]\n".encode(), np.uint8), table)
        shard._examples = dict(enumerate(examples))
        if compact and not table["vectors"].is_floating_point():
            table["vectors"] = compacted(table["vectors"])
            table.update(shard.cells)
            shard._examples = {}
        return shard

    def __len__(self) -> int:
        return len(self.table["ids"])

    def column(self, name: str) -> NDArray[Any]:
        return self.table[name].numpy()

    @property
    def words(self) -> int:
        return len(self.table["tags"])

    @cached_property
    def lines(self) -> Lines:
        self._check(self._lines)
        return self._lines

    @cached_property
    def _line_ends(self) -> list[int]:
        return np.flatnonzero(self.lines == _NEWLINE).tolist()

    @cached_property
    def _edges(self) -> tuple[list[int], list[int]]:
        """The first window of each example, and the first word of each window."""
        windows, words = (list(accumulate(self.column(name).tolist(), initial=0)) for name in ("windows", "sizes"))
        return windows, words

    def example(self, number: int) -> Example:
        if number not in self._examples:
            record = json.loads(self.lines[self._line_ends[number] : self._line_ends[number + 1] - 1].tobytes())
            checked = self.summary["checked"][self.column("checked")[number]]
            self._examples[number] = _example(record, self.summary["plain"], checked)
        return self._examples[number]

    def entry(self, number: int) -> Entry:
        windows, words = self._edges
        edges = words[windows[number] : windows[number + 1] + 1]
        vectors = self.table["vectors"][edges[0] : edges[-1]]
        return Entry(self.example(number), tuple(edge - edges[0] for edge in edges), vectors)

    @cached_property
    def cells(self) -> Mapping[str, Tensor]:
        """What the approximate search needs; see `cell_table`."""
        if "cell_keys" in self.table:
            return self.table
        examples = map(self.example, range(len(self)))
        names = [
            (word, tag, group)
            for example, group in zip(examples, self.column("checked").tolist(), strict=True)
            for word, tag in zip(example.words, example.tags, strict=True)
        ]
        return cell_table(names, unpack(self.table["vectors"]))


def _narrow(numbers: Sequence[int]) -> NDArray[np.integer]:
    most = max(numbers)
    return np.array(numbers, dtype=np.uint8 if most < 2**8 else np.int16 if most < 2**15 else np.int32)


def _record(example: Example) -> dict[str, Any]:
    at_spaces = tuple(join_words(example.text.split(" "))[1]) == example.offsets
    record = {
        "text": example.text,
        "offsets": None if at_spaces else list(chain.from_iterable(example.offsets)),
        "spans": None if example.plain else example.spans,
        "tags": example.tags if example.plain else None,
        "is_split": example.is_split,
        "source": example.source,
        "document": example.document,
    }
    return {key: value for key, value in record.items() if value is not None and value is not False}


def _example(record: dict[str, Any], plain: bool, checked: list[str] | None) -> Example:
    text, flat = record["text"], record.get("offsets")
    offsets = tuple(join_words(text.split(" "))[1] if flat is None else zip(flat[::2], flat[1::2], strict=True))
    spans = ((*word, tag) for word, tag in zip(offsets, record["tags"], strict=True)) if plain else record["spans"]
    return Example(
        text=text,
        offsets=offsets,
        spans=tuple(Mark(*span) for span in spans),
        plain=plain,
        is_split=record.get("is_split", False),
        source=record.get("source"),
        document=record.get("document"),
        checked_labels=None if checked is None else frozenset(checked),
    )
