"""The `datasets.map` step that gives each training window its neighbors."""

from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np
from datasets import Dataset
from datasets.fingerprint import generate_random_fingerprint
from numpy.typing import NDArray

from ..decoding_neighbor_tagger import Ints
from ..lessons_neighbor_tagger import Gold

_EXACT_UP_TO = 100_000  # windows; an exact search of all against all takes quadratic time
_LINKS = 32


class _Sentences:
    """A FAISS index over some of the windows."""

    def __init__(self, means: NDArray[np.float32], members: Ints) -> None:
        self.members = members
        is_exact = len(members) <= _EXACT_UP_TO
        self.index = faiss.index_factory(
            means.shape[1], "Flat" if is_exact else f"HNSW{_LINKS}", faiss.METRIC_INNER_PRODUCT
        )
        self.index.add(means[members])

    def nearest(self, means: NDArray[np.float32], own: Ints, count: int) -> list[list[int]]:
        """For each of `means`, up to `count` members other than its `own`."""
        found = self.index.search(means, min(count + 1, len(self.members)))[1]
        rows = (self.members[row[row >= 0]] for row in found)
        return [row[row != window][:count].tolist() for row, window in zip(rows, own, strict=True)]


def add_neighbors(windows: Dataset, means: NDArray[np.float32], gold: Gold, count: int) -> Dataset:
    """Add the column "neighbors": for each row's "window", the `count` others whose `means` are nearest.

    A window is never the neighbor of itself or of its duplicate. For each of its tags that they lack, the nearest
    window that has it comes too. Nothing is cached on disk, so no later run can find ids of other weights or data.
    """
    tags, owners, twins = (values.cpu().numpy() for values in (gold.tags, gold.lessons, gold.sentences))
    holds = np.zeros((len(means), tags.max() + 1), dtype=bool)
    holds[owners, tags] = True
    sentences = np.empty(len(means), dtype=np.int64)
    sentences[owners] = twins

    def one_of_each(candidates: Ints) -> Ints:
        return candidates[np.unique(sentences[candidates], return_index=True)[1]]

    everything = _Sentences(means, np.unique(sentences))
    holders: dict[int, _Sentences] = {}

    def neighbors_of(numbers: Sequence[int]) -> dict[str, Any]:
        rows = np.array(numbers)
        found = everything.nearest(means[rows], sentences[rows], count)
        missing = holds[rows] & ~np.array([holds[near].any(axis=0) for near in found])
        for row, tag in np.argwhere(missing):
            if tag not in holders:
                holders[tag] = _Sentences(means, one_of_each(np.flatnonzero(holds[:, tag])))
            [near] = holders[tag].nearest(means[rows[row], None], rows[row, None], 2)
            found[row] += [window for window in near if sentences[window] != sentences[rows[row]]][:1]
        return {"neighbors": [list(dict.fromkeys(near)) for near in found]}

    return windows.map(
        neighbors_of,
        input_columns="window",
        batched=True,
        keep_in_memory=True,
        load_from_cache_file=False,
        new_fingerprint=generate_random_fingerprint(),
        desc="Finding neighbors",
    )
