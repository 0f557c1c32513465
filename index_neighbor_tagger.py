"""The memory laid out for tagging: every stored word in one table, in id order."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from .decoding_neighbor_tagger import Floats, Ints
from .editing_neighbor_tagger import labels_of
from .linear_neighbor_tagger import nearest_rows
from .memory_neighbor_tagger import Entry, unpack
from .results_neighbor_tagger import Evidence
from .tags_neighbor_tagger import OUTSIDE, tag_names

_FELLOWS = 10
_LONGEST_QUOTE = 1000  # characters; evidence quotes only a passage of a longer example


class Index:
    """Arrays over the words of `entries`. A *position* is a word's row in them.

    Attributes:
        vectors: [words, width].
        tags: Each word's index in `tag_names`.
        word_labels: Each word's index in `labels`; −1 for O.
        window_edges: Window w holds the positions `window_edges[w]` to `window_edges[w + 1]`.
        example_edges: The same for each example.
        checked: [groups, labels]. Examples that were checked for the same labels form a group.
        window_groups: Each window's group.
        classes: As `tags`, but the O words of group g have the class `len(tag_names) + g`.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.examples = examples = [entry.example for entry in entries]
        self.plain = examples[0].plain
        self.labels = sorted(labels_of(examples))
        self.tag_names = tag_names(self.labels, self.plain)
        self.tag_ids = {name: i for i, name in enumerate(self.tag_names)}
        self.vectors = unpack(torch.cat([entry.vectors for entry in entries]))
        self.tags = np.array([self.tag_ids[tag] for example in examples for tag in example.tags])
        self.word_labels = self.labels_of_tags(self.tags)

        sizes = np.array([end - start for entry in entries for start, end in entry.windows])
        self.window_edges = np.concatenate(([0], sizes.cumsum()))
        self.example_edges = np.cumsum([0, *(entry.edges[-1] for entry in entries)])
        self.word_windows = np.arange(len(sizes)).repeat(sizes)
        self.window_examples = np.arange(len(entries)).repeat([len(entry.edges) - 1 for entry in entries])
        self.follows = np.ones(len(self.tags), dtype=bool)
        self.follows[self.window_edges[:-1]] = False

        rows = {names: self.checked_mask(names) for names in {example.checked_labels for example in examples}}
        groups = {row: i for i, row in enumerate(sorted(set(rows.values())))}
        group_of = {names: groups[row] for names, row in rows.items()}
        self.checked = np.array(list(groups), dtype=bool).reshape(len(groups), len(self.labels))
        self.window_groups = np.array([group_of[example.checked_labels] for example in examples])[self.window_examples]
        outside = len(self.tag_names) + self.window_groups[self.word_windows]
        self.classes = np.where(self.word_labels < 0, outside, self.tags)

    def checked_mask(self, checked_labels: frozenset[str] | None) -> tuple[bool, ...]:
        return tuple(checked_labels is None or label in checked_labels for label in self.labels)

    def labels_of_tags(self, tags: Ints) -> Ints:
        return tags if self.plain else (tags - 1) // 2

    def positions(self, windows: Ints) -> Ints:
        """The positions of the words of `windows`, end to end."""
        starts = self.window_edges[windows]
        sizes = self.window_edges[windows + 1] - starts
        return np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)

    def windows_of(self, example: int) -> Ints:
        return np.arange(*np.searchsorted(self.window_examples, [example, example + 1]))

    @cached_property
    def density(self) -> torch.Tensor:
        """Each word's mean similarity to its nearest stored words, less the mean of that over labelled words."""
        count = min(_FELLOWS + 1, len(self.vectors))  # the nearest is the word itself
        with torch.no_grad():
            fellows = nearest_rows(self.vectors, self.vectors, count)[:, min(1, count - 1) :]
            density = (torch.nn.functional.embedding_bag(fellows, self.vectors) * self.vectors).sum(1)
        return density - density[torch.from_numpy(self.word_labels >= 0)].mean().nan_to_num()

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
        example, base = self.examples[number], self.example_edges[number]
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
