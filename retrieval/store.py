"""The vectors that training copies from. Every process holds the same ones."""

from collections.abc import Sequence

import numpy as np
import torch
from accelerate import Accelerator
from numpy.typing import NDArray
from torch import Tensor

from ..cells_neighbor_tagger import mean_vectors
from ..encoding_neighbor_tagger import WordEncoder
from ..processing_neighbor_tagger import Window


class VectorStore:
    """One row of `vectors` for each core word of `windows`, end to end."""

    def __init__(self, windows: Sequence[Window], vectors: Tensor, accelerator: Accelerator) -> None:
        self.windows, self.accelerator = windows, accelerator
        self.vectors = vectors.to(accelerator.device)
        self.sizes = torch.tensor([window.end - window.start for window in windows], device=accelerator.device)
        self.starts = self.sizes.cumsum(0) - self.sizes

    def words(self, windows: Tensor) -> Tensor:
        """The rows of the words of `windows`, end to end."""
        sizes = self.sizes[windows]
        firsts = (self.starts[windows] - (sizes.cumsum(0) - sizes)).repeat_interleave(sizes)
        return firsts + torch.arange(len(firsts), device=firsts.device)

    def means(self) -> NDArray[np.float32]:
        """The unit-length mean vector of each window."""
        return mean_vectors(self.vectors, np.arange(len(self.vectors)), self.sizes.cpu().numpy()).cpu().numpy()

    def write(self, windows: Tensor, own_words: Tensor, own_vectors: Tensor) -> None:
        """Replace the vectors of the sorted `windows`. Each process brings those of some of their words."""
        words = self.words(windows)
        merged = self.vectors.new_zeros(len(words), self.vectors.shape[1])
        merged[torch.searchsorted(words, own_words)] = own_vectors.to(merged)
        self.vectors[words] = self.accelerator.reduce(merged, "sum")

    def refresh(self, windows: Tensor, encoder: WordEncoder) -> None:
        """Encode the sorted `windows` again, each in one of the processes."""
        own = windows[self.accelerator.process_index :: self.accelerator.num_processes]
        vectors = encoder.vectors([self.windows[i] for i in own.tolist()])
        self.write(windows, self.words(own), torch.cat(vectors) if vectors else self.vectors[:0])
