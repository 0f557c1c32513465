"""Vectors → neighbors: which stored windows an input window copies from."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .cells_neighbor_tagger import CodeSearch, group_cells, mean_vectors
from .configuration_neighbor_tagger import Metric
from .decoding_neighbor_tagger import Ints
from .index_neighbor_tagger import Index
from .linear_neighbor_tagger import nearest_rows

_CELLS_PER_WORD = 12
_RANKED_AT_ONCE = 256  # words
_WINDOWS_AT_ONCE = 4096


class Search:
    """Finds neighbors in each group of the index, so that examples checked for a new label always have a say."""

    def __init__(self, index: Index) -> None:
        self.groups = [_Group(index, number) for number in range(len(index.checked))]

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
    def __init__(self, index: Index, number: int) -> None:
        self.index, self.windows = index, np.flatnonzero(index.window_groups == number)

    @cached_property
    def _window_means(self) -> Tensor:
        index, means = self.index, []
        for windows in np.array_split(self.windows, len(self.windows) // _WINDOWS_AT_ONCE + 1):
            vectors = index.take(index.positions(windows))
            means.append(mean_vectors(vectors, np.arange(len(vectors)), index.window_sizes[windows]))
        return torch.cat(means)

    def by_sentence(self, queries: Sequence[Tensor], count: int) -> Iterator[Ints]:
        """The paper's retrieval: by the cosine of mean word vectors."""
        best = nearest_rows(torch.stack([query.mean(0) for query in queries]), self._window_means, count)
        return iter(self.windows[best.cpu().numpy()])

    def _exact_cells(self) -> tuple[Callable[[Tensor], Ints], Ints]:
        index, positions = self.index, self.index.positions(self.windows)
        words = (word for i in np.unique(index.window_examples[self.windows]) for word in index.example(i).words)
        order, sizes, members = group_cells(zip(words, index.tags[positions].tolist(), strict=True))
        means = mean_vectors(index.vectors, positions[order], sizes)
        return lambda vectors: nearest_rows(vectors, means, _CELLS_PER_WORD).cpu().numpy(), positions[members]

    def _approximate_cells(self) -> tuple[Callable[[Tensor], Ints], Ints]:
        """Each shard brings its own cells. Of those for one word and tag, the first stands for all."""
        index, numbers = self.index, np.flatnonzero(np.bincount(self.index.window_shards[self.windows]))
        cells = [index.memory.shards[number].cells for number in numbers]
        keys, rows, codes = (
            np.concatenate([table[name].numpy() for table in cells])
            for name in ("cell_keys", "cell_members", "cell_codes")
        )
        firsts = index.shard_edges[numbers].repeat([len(table["cell_keys"]) for table in cells])
        positions = index.positions_of_rows(self.windows)
        own = np.flatnonzero(positions[firsts + rows[:, 0]] >= 0)
        kept = own[np.unique(keys[own], return_index=True)[1]]
        search, members = CodeSearch(codes[kept]), positions[firsts[kept, None] + rows[kept]]
        return lambda vectors: search.nearest(vectors, _CELLS_PER_WORD), members

    @cached_property
    def _cells(self) -> tuple[Callable[[Tensor], Ints], Ints]:
        """What finds the cells nearest to some vectors, and the positions of a few members of each cell."""
        return self._approximate_cells() if self.index.is_large else self._exact_cells()

    def by_word(self, queries: Sequence[Tensor], count: int, scale: float) -> Iterator[Ints]:
        """Each word names the windows of its nearest stored words; words whose tag is in doubt name more."""
        nearest, members = self._cells
        words = torch.cat(list(queries))
        positions = members[nearest(words)].reshape(len(words), -1)
        steps = range(0, len(words), _RANKED_AT_ONCE)
        parts = [self._rank(words[i : i + _RANKED_AT_ONCE], positions[i : i + _RANKED_AT_ONCE], scale) for i in steps]
        candidates, priorities = (np.concatenate(part) for part in zip(*parts, strict=True))
        start = 0
        for query in queries:
            rows = slice(start, start := start + len(query))
            wanted = candidates[rows].ravel()[np.argsort(-priorities[rows].ravel(), kind="stable")]
            yield np.array(list(dict.fromkeys(wanted.tolist()))[:count])

    def _rank(self, words: Tensor, candidates: Ints, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """The windows of `candidates` [words, n], nearest first, and how much each is wanted."""
        stored = self.index.take(candidates.ravel()).view(*candidates.shape, -1)
        scores = torch.bmm(words[:, None], stored.mT)[:, 0].cpu() * scale
        scores.numpy()[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -np.inf  # a small cell repeats a member
        scores, order = scores.sort(descending=True, stable=True)
        positions, weights = np.take_along_axis(candidates, order.numpy(), 1), scores.softmax(1).numpy()
        tags = self.index.tags[positions]
        doubt = (weights * ((tags != tags[:, :1]) + 0.2 * (self.index.labels_of_tags(tags) >= 0))).sum(1)
        return self.index.word_windows[positions], (doubt[:, None] + 0.02) / np.arange(1, positions.shape[1] + 1)
