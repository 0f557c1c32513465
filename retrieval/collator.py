"""Rows of the training data set → a batch with its neighbors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..batching_neighbor_tagger import make_batch
from ..processing_neighbor_tagger import Processor, Window


def padded(neighbors: Sequence[Sequence[int]]) -> Tensor:
    """[windows, most neighbors], with −1 where there is none."""
    return pad_sequence([torch.tensor([*row, -1]) for row in neighbors], batch_first=True, padding_value=-1)


@dataclass(frozen=True)
class NeighborCollator:
    """Gives the fields of a `Batch` and these:

    - "windows": the number of each row's window;
    - "neighbors": those of its neighbors, padded with −1;
    - "is_core": for each word, whether it is tagged here and is not just context.

    The neighbors' vectors change with every step, so the Trainer looks them up when the step comes.
    """

    windows: Sequence[Window]
    processor: Processor
    word_pooling: str

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        windows = [self.windows[row["window"]] for row in rows]
        return {
            **make_batch(windows, self.processor, self.word_pooling)._asdict(),
            "windows": torch.tensor([row["window"] for row in rows]),
            "neighbors": padded([row["neighbors"] for row in rows]),
            "is_core": torch.tensor([0 <= i - w.lead < w.end - w.start for w in windows for i in range(len(w.pieces))]),
        }
