"""Windows → the encoder's features for each word → one narrow vector per word."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from .backends_neighbor_tagger import Run, torch_run
from .batching_neighbor_tagger import Batch, follows, like_lengths, make_batch, pieces_per_batch
from .configuration_neighbor_tagger import NeighborTaggerConfig
from .linear_neighbor_tagger import linear
from .onnx_neighbor_tagger import OnnxEncoder
from .processing_neighbor_tagger import Pieces, Processor, Window
from .state_neighbor_tagger import batched_by_size

_CONTEXT_WEIGHT = 0.35  # of the previous and the next word, beside the word itself
_PIECES_PER_THREAD = 4096  # that the back end is given at once
_PROJECTED_AT_ONCE = 600  # words, at least


class Similarity(nn.Module):
    """Features → vectors whose dot product is a cosine:

        z_t = (f_t − mean) / deviation
        u_t = P₀ z_t + P₁ z_{t−1} + P₂ z_{t+1}
        x_t = u_t with its halves scaled to the lengths √s and √(1 − s)

    f_t is [layers × hidden size] long, and each P is [width, layers × hidden size]. Past a window's edge z is 0.
    `adapt` fits the first half of each P, and sets s, `first_share`. Training leaves them as they are, so that the
    encoder has to learn.
    """

    mean: Tensor
    deviation: Tensor
    first_share: Tensor

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))
        self.register_buffer("first_share", torch.tensor(0.5))
        self.projection = nn.Parameter(torch.zeros(3, width, size))

    def seeded_projection(self) -> Tensor:
        """A random projection that is the same on every machine."""
        values = np.random.RandomState(0).standard_normal(tuple(self.projection.shape))
        return torch.from_numpy(values / 100).float().to(self.projection.device) * self.context_weights()[:, None]

    def is_primed(self) -> bool:
        """Whether the half that `adapt` leaves alone is other than the seeded one, by more than rounding."""
        half = self.projection.shape[1] // 2
        return not self.projection[:, half:].float().allclose(self.seeded_projection()[:, half:], rtol=0.01, atol=1e-6)

    def context_weights(self) -> Tensor:
        """[3, 1], of the word itself, the word before it and the word after it."""
        return torch.tensor([[1], [_CONTEXT_WEIGHT], [_CONTEXT_WEIGHT]], device=self.projection.device)

    def side_by_side(self, projection: Tensor) -> Tensor:
        """[rows, 3 × size], for inputs that hold a word's features and its neighbors' times `context_weights`."""
        return (projection / self.context_weights()[:, None]).transpose(0, 1).flatten(1)

    def stacked(self, weight: Tensor) -> Tensor:
        """The reverse of `side_by_side`."""
        return (weight.unflatten(1, (3, -1)) * self.context_weights()).transpose(0, 1)

    @torch.no_grad()
    def reset(self, features: Tensor) -> None:
        """Take the statistics of `features` [words, size], and the seeded projection."""
        deviation = features.std(0)
        self.mean.copy_(features.mean(0))
        self.deviation.copy_(deviation.clamp(min=float(deviation.median()) / 4 + 1e-6))
        self.projection.copy_(self.seeded_projection())
        self.first_share.fill_(0.5)

    def widened(self, width: int) -> "Similarity":
        """One with the same statistics and a seeded projection of this width, which loses less."""
        wide = Similarity(len(self.mean), width).to(self.mean.device)
        wide.load_state_dict(
            {**self.state_dict(), "projection": wide.seeded_projection(), "first_share": wide.first_share}
        )
        return wide

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.mean.float()) / self.deviation.float()

    def forward(self, features: Tensor, follows: Tensor) -> Tensor:
        """`follows` [words] says whether a word follows the one before it in the same window."""
        parts = linear(self.standardise(features), self.projection.float().flatten(0, 1))
        own, as_previous, as_next = parts.float().chunk(3, dim=1)
        joined = follows[:, None]
        summed = own + as_previous.roll(1, 0) * joined + (as_next * joined).roll(-1, 0)
        halves = summed.tensor_split([summed.shape[1] // 2], dim=1)
        first, second = (nn.functional.normalize(half) for half in halves)
        share = self.first_share.float()
        return torch.cat([first * share.sqrt(), second * (1 - share).sqrt()], dim=1)


class WordEncoder:
    """Runs the encoder over windows, in batches of like length. `run` is a back end to run in its place."""

    def __init__(
        self,
        config: NeighborTaggerConfig,
        encoder: nn.Module,
        similarity: Similarity | None,
        processor: Processor,
        run: Run | None = None,
    ) -> None:
        self.config, self.encoder, self.similarity, self.processor = config, encoder, similarity, processor
        self.device = next(encoder.parameters()).device
        self.run = run or torch_run(encoder, config.layers)
        self._kept: dict[tuple[Pieces, ...], Tensor] = {}

    def pooled(self, batches: Sequence[Batch]) -> Iterator[Tensor]:
        """For each batch, the chosen layers side by side for every word [words, size]."""
        for batch, layers in zip(batches, self.run([batch[:2] for batch in batches]), strict=True):
            rows = (states.flatten(0, 1).to(self.device, torch.float32) for states in layers)
            yield torch.cat([nn.functional.embedding_bag(batch.pieces, row, batch.starts) for row in rows], dim=1)

    def features(self, windows: Sequence[Window], bar: tqdm | None = None) -> list[Tensor]:
        """The features of every word of each window. They are kept, so that `vectors` need not encode these again."""
        with self._inference():
            for batch, features in self._encoded(windows, None, bar):
                own = [tuple(windows[i].pieces) for i in batch]
                self._kept.update(zip(own, features.cpu().split(list(map(len, own))), strict=True))
        return [self._kept[tuple(window.pieces)] for window in windows]

    def vectors(
        self, windows: Sequence[Window], batch_size: int | None = None, bar: tqdm | None = None
    ) -> list[Tensor]:
        """The vectors of each window's core."""
        cores: dict[int, Tensor] = {}
        with self._inference():
            encoded = self._encoded(windows, batch_size, bar)
            for parts in batched_by_size(encoded, lambda part: len(part[1]), _PROJECTED_AT_ONCE):
                batch, values = [i for own, _ in parts for i in own], torch.cat([features for _, features in parts])
                sizes = [len(windows[i].pieces) for i in batch]
                if self.similarity is not None:
                    values = self.similarity(values, follows(sizes).to(self.device))
                for i, rows in zip(batch, values.split(sizes), strict=True):
                    cores[i] = rows[windows[i].lead : windows[i].lead + windows[i].end - windows[i].start]
        return [cores[i] for i in range(len(windows))]

    def _encoded(
        self, windows: Sequence[Window], batch_size: int | None, bar: tqdm | None
    ) -> Iterator[tuple[list[int], Tensor]]:
        """Batches of indices into `windows`, each with the features of its words."""
        is_kept = [bool(self._kept) and tuple(window.pieces) in self._kept for window in windows]
        most_pieces = pieces_per_batch(isinstance(self.run, OnnxEncoder), self.device)
        at_once = torch.get_num_threads() * max(1, _PIECES_PER_THREAD // most_pieces)
        for kept in (True, False):
            numbers = [i for i, found in enumerate(is_kept) if found == kept]
            batches = like_lengths([sum(map(len, windows[i].pieces)) + 2 for i in numbers], batch_size, most_pieces)
            while group := [[numbers[i] for i in batch] for batch in islice(batches, at_once)]:
                own = [[windows[i] for i in batch] for batch in group]
                yield from zip(group, map(self._recall, own) if kept else self._run(own), strict=True)
                if bar is not None:
                    bar.update(sum(window.end - window.start for batch in own for window in batch))

    def _recall(self, windows: Sequence[Window]) -> Tensor:
        return torch.cat([self._kept[tuple(window.pieces)] for window in windows]).to(self.device)

    def _run(self, batches: Sequence[Sequence[Window]]) -> Iterator[Tensor]:
        return self.pooled([make_batch(b, self.processor, self.config.word_pooling).to(self.device) for b in batches])

    @contextmanager
    def _inference(self) -> Iterator[None]:
        """Without dropout, gradients or the caller's autocast, each of which would change the vectors."""
        was_training = self.encoder.training
        if was_training:
            self.encoder.eval()
        try:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                yield
        finally:
            if was_training:
                self.encoder.train()


def progress_bar(total: int | None, action: str, wanted: bool, unit: str = "word") -> tqdm:
    """A bar that appears on a terminal or in a notebook once the work has taken a second."""
    return tqdm(total=total, desc=action, unit=unit, delay=1, leave=False, disable=None if wanted else True)
