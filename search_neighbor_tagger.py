"""Vectors → neighbors: which stored windows an input window copies from."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from .configuration_neighbor_tagger import Metric
from .decoding_neighbor_tagger import Ints
from .index_neighbor_tagger import Index
from .linear_neighbor_tagger import nearest_rows

_CELLS_PER_WORD = 12
_MEMBERS_PER_CELL = 4


class Search:
    """Finds neighbors in each group of the index, so that examples checked for a new label always have a say."""

    def __init__(self, index: Index) -> None:
        self.groups = [_Group(index, np.flatnonzero(index.window_groups == g)) for g in range(len(index.checked))]

    def neighbors(self, queries: Sequence[Tensor], count: int, metric: Metric) -> list[Ints]:
        """For each query [words, width], up to `count` windows from each group. A smaller group is used whole."""
        small = [group.windows for group in self.groups if len(group.windows) <= count]
        whole = np.sort(np.concatenate([np.empty(0, dtype=np.int64), *small]))
        found = [
            group.by_word(queries, count, metric.scale)
            if metric.retrieval == "word"
            else group.by_sentence(queries, count)
            for group in self.groups
            if len(group.windows) > count
        ]
        if not found:
            return [whole] * len(queries)
        return [np.sort(np.concatenate([whole, *parts])) for parts in zip(*found, strict=True)]


class _Group:
    def __init__(self, index: Index, windows: Ints) -> None:
        self.index, self.windows = index, windows

    def _means(self, positions: Ints, sizes: Ints) -> Tensor:
        """The unit-length mean vector of each run of `positions`."""
        starts = torch.from_numpy(sizes.cumsum() - sizes)
        return nn.functional.normalize(
            nn.functional.embedding_bag(torch.from_numpy(positions), self.index.vectors, starts)
        )

    @cached_property
    def _window_means(self) -> Tensor:
        return self._means(self.index.positions(self.windows), np.diff(self.index.window_edges)[self.windows])

    def by_sentence(self, queries: Sequence[Tensor], count: int) -> Iterator[Ints]:
        """The paper's retrieval: by the cosine of mean word vectors."""
        best = nearest_rows(torch.stack([query.mean(0) for query in queries]), self._window_means, count)
        return iter(self.windows[best.numpy()])

    @cached_property
    def _cells(self) -> tuple[Tensor, Tensor]:
        """A cell is the occurrences of one word with one tag. Returns each cell's mean, and a few of its positions.

        A rare label or a single correction has a cell of its own, however large the memory is.
        """
        positions = self.index.positions(self.windows)
        vocabulary: dict[str, int] = {}
        examples = (self.index.examples[i] for i in np.unique(self.index.window_examples[self.windows]))
        words = np.array(
            [vocabulary.setdefault(word, len(vocabulary)) for example in examples for word in example.words]
        )
        keys = words * len(self.index.tag_names) + self.index.tags[positions]
        positions = positions[np.argsort(keys, kind="stable")]
        sizes = np.unique(keys, return_counts=True)[1]
        steps = np.minimum(np.arange(_MEMBERS_PER_CELL), sizes[:, None] - 1)
        return self._means(positions, sizes), torch.from_numpy(positions[(sizes.cumsum() - sizes)[:, None] + steps])

    def by_word(self, queries: Sequence[Tensor], count: int, scale: float) -> Iterator[Ints]:
        """Each word names the windows of its nearest stored words; words whose tag is in doubt name more."""
        means, members = self._cells
        words = torch.cat(list(queries))
        cells = nearest_rows(words, means, _CELLS_PER_WORD)
        parts = [
            self._rank(x, members[near].flatten(1), scale)
            for x, near in zip(words.split(128), cells.split(128), strict=True)
        ]
        candidates, priorities = (np.concatenate(part) for part in zip(*parts, strict=True))
        start = 0
        for query in queries:
            rows = slice(start, start := start + len(query))
            wanted = candidates[rows].ravel()[np.argsort(-priorities[rows].ravel(), kind="stable")]
            yield wanted[np.sort(np.unique(wanted, return_index=True)[1])[:count]]

    def _rank(self, words: Tensor, candidates: Tensor, scale: float) -> tuple[Ints, np.ndarray]:
        """The windows of `candidates` [words, n], nearest first, and how much each is wanted."""
        stored = nn.functional.embedding(candidates, self.index.vectors)
        scores = torch.bmm(words[:, None], stored.mT)[:, 0] * scale
        scores[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -torch.inf  # a small cell repeats its last member
        scores, order = scores.sort(descending=True, stable=True)
        positions, weights = candidates.gather(1, order).numpy(), scores.softmax(1).numpy()
        tags = self.index.tags[positions]
        doubt = (weights * (tags != tags[:, :1])).sum(1) + 0.2 * (
            weights * (self.index.word_labels[positions] >= 0)
        ).sum(1)
        return self.index.word_windows[positions], (doubt[:, None] + 0.02) / np.arange(1, positions.shape[1] + 1)
