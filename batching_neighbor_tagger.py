"""Windows → padded batches of piece ids."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .processing_neighbor_tagger import Processor, Window

_PIECES_PER_ONNX_BATCH = 256  # each thread takes batches of its own, and these fit its cache
_PIECES_PER_CPU_BATCH = 1024
_PIECES_PER_GPU_BATCH = 16384


class Batch(NamedTuple):
    """The encoder's input for some windows, and where their words are in its output.

    Attributes:
        pieces: The pieces that describe words, as indices into the flattened batch.
        starts: [words], where each word's part of `pieces` starts.
        follows: [words], whether a word follows the one before it in the same window.
    """

    input_ids: Tensor
    attention_mask: Tensor
    pieces: Tensor
    starts: Tensor
    follows: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


def follows(sizes: Sequence[int]) -> Tensor:
    """For windows with these numbers of words, whether each word follows another."""
    joined = np.ones(sum(sizes), dtype=bool)
    joined[np.cumsum(sizes) - sizes] = False
    return torch.from_numpy(joined)


def make_batch(windows: Sequence[Window], processor: Processor, word_pooling: str) -> Batch:
    opening, closing = processor.opening, processor.closing
    rows = [[*opening, *chain.from_iterable(window.pieces), *closing] for window in windows]
    lengths = np.array([len(row) for row in rows])[:, None]
    columns = np.arange(lengths.max())
    mask = columns < lengths
    ids = np.full(mask.shape, processor.pad_id)
    ids[mask] = list(chain.from_iterable(rows))
    pieces = np.flatnonzero((columns >= len(opening)) & (columns < lengths - len(closing)))
    counts = np.array([len(word) for window in windows for word in window.pieces])
    starts = counts.cumsum() - counts
    if word_pooling == "first":
        pieces, starts = pieces[starts], np.arange(len(starts))
    tensors = [torch.from_numpy(array) for array in (ids, mask.astype(np.int64), pieces, starts)]
    return Batch._make([*tensors, follows([len(window.pieces) for window in windows])])


def like_lengths(lengths: Sequence[int], most_rows: int | None, most_pieces: int) -> Iterator[list[int]]:
    """Batches of indices into `lengths`, the longest first. `most_rows` takes the place of `most_pieces`."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        longest = lengths[order[start]]
        batch = order[start : start + (most_rows or max(1, most_pieces // longest))]
        # Stop early where more padding would cost more than another pass over the weights.
        padding = np.cumsum([longest - lengths[i] for i in batch])
        batch = batch[: np.searchsorted(padding, most_pieces // 16, side="right")]
        yield batch
        start += len(batch)


def pieces_per_batch(is_onnx: bool, device: torch.device) -> int:
    if is_onnx:
        return _PIECES_PER_ONNX_BATCH
    return _PIECES_PER_CPU_BATCH if device.type == "cpu" else _PIECES_PER_GPU_BATCH
