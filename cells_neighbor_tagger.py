"""Cells, which retrieval by word searches. A cell is the occurrences of one word with one tag.

A rare label or a single correction has a cell of its own, however large the memory is.
"""

import hashlib
import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .decoding_neighbor_tagger import Ints
from .values_neighbor_tagger import optional_module

_MEMBERS = 4  # of a cell, that can become neighbors
_LISTS_FROM = 4000  # cells; fewer are all compared
_PROBED = 10  # lists


def group_cells(names: Iterable[Hashable]) -> tuple[Ints, Ints, Ints]:
    """The indices of `names` with equal ones together, the size of each cell, and its first members [cells, 4].

    A small cell repeats its last member.
    """
    numbers: dict[Hashable, int] = {}
    cells = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells)
    steps = np.minimum(np.arange(_MEMBERS), sizes[:, None] - 1)
    return order, sizes, order[(sizes.cumsum() - sizes)[:, None] + steps]


def mean_vectors(vectors: Tensor, rows: Ints, sizes: Ints) -> Tensor:
    """The unit-length mean of each run of `rows`."""
    indices, starts = (torch.from_numpy(values).to(vectors.device) for values in (rows, sizes.cumsum() - sizes))
    return nn.functional.normalize(nn.functional.embedding_bag(indices, vectors, starts))


def sign_codes(vectors: Tensor) -> NDArray[np.uint8]:
    """One bit a value. The nearer two vectors are, the fewer of their bits differ."""
    return np.packbits((vectors > 0).cpu().numpy(), axis=1)


def cell_table(names: Sequence[tuple[str, str, int]], vectors: Tensor) -> dict[str, Tensor]:
    """The cells of words given as (word, tag, group): a hash of the first two, the members, and the mean's code."""
    order, sizes, members = group_cells(names)
    texts = (repr(names[first][:2]).encode(errors="surrogatepass") for first in members[:, 0])
    keys = bytearray().join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return {
        "cell_keys": torch.frombuffer(keys, dtype=torch.int64),
        "cell_members": torch.from_numpy(members.astype(np.int32)),
        "cell_codes": torch.from_numpy(sign_codes(mean_vectors(vectors, order, sizes))),
    }


class CodeSearch:
    """A FAISS index of `sign_codes`. They fall into about √n lists, of which a search reads the nearest."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        faiss, bits = optional_module("faiss", None), 8 * codes.shape[1]
        self._index = faiss.IndexBinaryFlat(bits)
        if len(codes) >= _LISTS_FROM:
            lists = math.isqrt(len(codes))
            self._index = faiss.IndexBinaryIVF(self._index, bits, lists)
            self._index.cp.niter, self._index.cp.min_points_per_centroid, self._index.nprobe = 5, 1, _PROBED
            self._index.train(np.ascontiguousarray(codes[:: len(codes) // (30 * lists)]))
        self._index.add(codes)

    def nearest(self, vectors: Tensor, count: int) -> Ints:
        """[vectors, count]. Where the lists hold too few, the nearest code fills the row."""
        found = self._index.search(sign_codes(vectors), min(count, self._index.ntotal))[1]
        return np.where(found < 0, found[:, :1].clip(min=0), found)
