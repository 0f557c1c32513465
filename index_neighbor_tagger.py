"""The memory laid out for tagging: every stored word in one table, in id order."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .decoding_neighbor_tagger import Floats, Ints
from .linear_neighbor_tagger import nearest_rows
from .memory_neighbor_tagger import Memory
from .results_neighbor_tagger import Evidence
from .tags_neighbor_tagger import OUTSIDE, tag_names
from .vectors_neighbor_tagger import unpack

_DENSE_UP_TO = 300_000  # words, whose vectors are quicker to use from one table, at 1 kB each
_FELLOWS = 10
_LONGEST_QUOTE = 1000  # characters; evidence quotes only a passage of a longer example


def _runs(starts: Ints, sizes: Ints) -> Ints:
    """The ranges with these starts and sizes, end to end."""
    return np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)


def _edges(sizes: Ints) -> Ints:
    return np.concatenate(([0], sizes.cumsum()))


class Index:
    """Arrays over the words of a memory. A *position* is a word's place in them, and a *row* its place in the shards.

    Attributes:
        is_large: Whether the vectors stay in their shards, and are searched approximately.
        tags: Each word's index in `tag_names`.
        window_edges: Window w holds the positions `window_edges[w]` to `window_edges[w + 1]`.
        example_edges: The same for each example.
        shard_edges: The same for the rows of each shard.
        checked: [groups, labels]. Examples that were checked for the same labels form a group.
        window_groups: Each window's group.
        window_shards: Each window's shard.
    """

    def __init__(self, memory: Memory, exact_up_to: int, device: torch.device) -> None:
        self.memory, self.example, self.plain, self.device = memory, memory.example, memory.plain, device
        self._stored = [shard.column("vectors") for shard in memory.shards]
        self.is_large = memory.words > exact_up_to and self._stored[0].dtype.kind == "i"
        self.labels = sorted(memory.labels)
        self.tag_names = tag_names(self.labels, self.plain)
        self.tag_ids = {name: i for i, name in enumerate(self.tag_names)}

        counts, sizes = (memory.column(name).astype(np.int64) for name in ("windows", "sizes"))
        first_windows, counts = _edges(counts)[memory.order], counts[memory.order]
        stored_windows = _runs(first_windows, counts)
        self.window_sizes = sizes[stored_windows]
        self.window_edges = _edges(self.window_sizes)
        self.example_edges = self.window_edges[_edges(counts)]
        self.shard_edges = _edges(np.array([shard.words for shard in memory.shards]))
        self.window_examples = np.arange(len(counts)).repeat(counts)
        self.word_windows = np.arange(len(sizes), dtype=np.int32).repeat(self.window_sizes)
        self._first_rows = _edges(sizes)[stored_windows]
        self.window_shards = (self.shard_edges.searchsorted(self._first_rows, side="right") - 1).astype(np.uint16)

        masks = [[self.checked_mask(names) for names in shard.summary["checked"]] for shard in memory.shards]
        groups = {mask: i for i, mask in enumerate(sorted({mask for own in masks for mask in own}))}
        self.checked = np.array(list(groups), dtype=bool).reshape(len(groups), len(self.labels))
        by_example = self._renumbered("checked", ([groups[mask] for mask in own] for own in masks))
        self.window_groups = by_example[memory.order][self.window_examples]
        tags = self._renumbered("tags", ([self.tag_ids[tag] for tag in s.summary["tags"]] for s in memory.shards))
        self.tags = tags[_runs(self._first_rows, self.window_sizes)]

    def _renumbered(self, name: str, numbers: Iterable[list[int]]) -> Ints:
        """A column of every shard, with each shard's own numbers replaced."""
        pairs = zip(self.memory.shards, numbers, strict=True)
        return np.concatenate([np.array(own, dtype=np.int32)[shard.column(name)] for shard, own in pairs])

    def positions_of_rows(self, windows: Ints) -> Ints:
        """For each row, its position if it is in one of `windows`, and otherwise −1."""
        positions = np.full(len(self.tags), -1)
        positions[_runs(self._first_rows[windows], self.window_sizes[windows])] = self.positions(windows)
        return positions

    @cached_property
    def vectors(self) -> Tensor:
        """[words, width], all in one table."""
        return self._from_shards(np.arange(len(self.tags)))

    def take(self, positions: Ints) -> Tensor:
        """The vectors at `positions`."""
        if self.is_large and len(self.tags) > _DENSE_UP_TO:
            return self._from_shards(positions)
        return self.vectors.index_select(0, torch.from_numpy(positions).to(self.device))

    def _from_shards(self, positions: Ints) -> Tensor:
        windows = self.word_windows[positions]
        shards = self.window_shards[windows]
        order = np.argsort(shards, kind="stable")
        rows = (positions - self.window_edges[windows] + self._first_rows[windows] - self.shard_edges[shards])[order]
        used, firsts = np.unique(shards[order], return_index=True)
        bounds = zip(used.tolist(), firsts.tolist(), [*firsts[1:].tolist(), len(rows)], strict=True)
        found = np.concatenate([self._stored[shard].take(rows[a:b], axis=0) for shard, a, b in bounds])
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return unpack(torch.from_numpy(found.take(back, axis=0)).to(self.device))

    @cached_property
    def word_labels(self) -> Ints:
        """Each word's index in `labels`; −1 for O."""
        return self.labels_of_tags(self.tags)

    @cached_property
    def classes(self) -> Ints:
        """As `tags`, but the O words of group g have the class `len(tag_names) + g`."""
        outside = (len(self.tag_names) + self.window_groups).repeat(self.window_sizes)
        return self.tags if self.plain else np.where(self.tags, self.tags, outside)

    def follows(self, positions: Ints) -> np.ndarray:
        """Whether each word follows another in its window."""
        return positions != self.window_edges[self.word_windows[positions]]

    def checked_mask(self, checked_labels: Collection[str] | None) -> tuple[bool, ...]:
        return tuple(checked_labels is None or label in checked_labels for label in self.labels)

    def labels_of_tags(self, tags: Ints) -> Ints:
        return tags if self.plain else (tags - 1) // 2

    def positions(self, windows: Ints) -> Ints:
        """The positions of the words of `windows`, end to end."""
        return _runs(self.window_edges[windows], self.window_sizes[windows])

    def windows_of(self, example: int) -> Ints:
        return np.arange(*np.searchsorted(self.window_examples, [example, example + 1]))

    @cached_property
    def density(self) -> torch.Tensor:
        """Each word's mean similarity to its nearest stored words, less the mean of that over labelled words."""
        count = min(_FELLOWS + 1, len(self.vectors))  # the nearest is the word itself
        with torch.no_grad():
            fellows = nearest_rows(self.vectors, self.vectors, count)[:, min(1, count - 1) :]
            density = (torch.nn.functional.embedding_bag(fellows, self.vectors) * self.vectors).sum(1)
        return density - density[torch.from_numpy(self.word_labels >= 0).to(self.device)].mean().nan_to_num()

    @cached_property
    def commonness(self) -> Tensor:
        """For each word, the log of its label's number of words over the mean of that for labelled words; 0 for O."""
        counts = np.bincount(self.word_labels + 1)[self.word_labels + 1]
        is_labelled = self.word_labels >= 0
        typical = counts[is_labelled].sum() / max(1, is_labelled.sum()) or 1
        return torch.from_numpy(np.log(counts / typical) * is_labelled).float().to(self.device)

    @cached_property
    def span_starts(self) -> Ints:
        """For each position, that of the first word of its span. An O word or a plain tag stands alone."""
        positions = np.arange(len(self.tags))
        if self.plain:
            return positions
        return np.maximum.accumulate(np.where((self.tags > 0) & (self.tags % 2 == 0), 0, positions))

    def span_evidence(self, start: int, weight: float) -> Evidence:
        """Quote the whole span that starts at the position `start`."""
        return self.evidence(start, int(np.searchsorted(self.span_starts, start, side="right")), weight)

    def heaviest_spans(self, positions: Ints, weights: Floats, count: int) -> tuple[Evidence, ...]:
        """Quote the `count` spans whose words, among `positions`, have the most weight."""
        starts, owners = np.unique(self.span_starts[positions], return_inverse=True)
        totals = np.bincount(owners, weights)
        heaviest = np.argsort(-totals, kind="stable")[:count]
        return tuple(self.span_evidence(starts[i], totals[i]) for i in heaviest if totals[i] > 0)

    def evidence(self, start: int, end: int, weight: float) -> Evidence:
        """Quote the positions `start` to `end`, with the label of the first."""
        number = self.window_examples[self.word_windows[start]]
        example, base = self.example(number), self.example_edges[number]
        begin, stop = 0, len(example.text)
        if stop > _LONGEST_QUOTE:
            begin = example.offsets[self.window_edges[self.word_windows[start]] - base][0]
            stop = example.offsets[self.window_edges[self.word_windows[end - 1] + 1] - base - 1][1]
        return Evidence(
            example_id=example.id,
            source=example.source,
            text=example.text[begin:stop],
            start=example.offsets[start - base][0] - begin,
            end=example.offsets[end - base - 1][1] - begin,
            label=self.labels[self.word_labels[start]] if self.word_labels[start] >= 0 else OUTSIDE,
            weight=min(1.0, float(weight)),
            offset=begin,
        )
