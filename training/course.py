"""What a training run copies from, step by step, and the loss of each batch.

All that a word copies from is settled once per optimizer step, from the batches of every process. So the loss is the
same however a step is divided between processes or accumulated.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from datasets import Dataset
from torch import Tensor

from ..copying_neighbor_tagger import copy_loss
from ..encoders_neighbor_tagger import layer_states
from ..lessons_neighbor_tagger import Gold
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..retrieval.collator import NeighborCollator, padded
from ..retrieval.neighbors import add_neighbors
from ..retrieval.store import VectorStore
from .arguments import NeighborArguments

_FIRST_REFRESH = 0.25  # of the time between two: the encoder moves most at the start


class Course:
    """The windows of the model's memory as training data. With `saved`, it goes on from there.

    Attributes:
        dataset: A row for each window, with its "length" in pieces and its "neighbors".
        recent: The windows of each of the latest steps.
    """

    def __init__(
        self, model: BertForNeighborTokenCopy, options: NeighborArguments, accelerator: Accelerator, saved: Path | None
    ) -> None:
        self.model, self.options, self.accelerator = model, options, accelerator
        lessons = model._lessons(model.list_examples())
        self.gold = Gold(lessons, accelerator.device)
        self.is_counted = self.gold.is_shared()
        if not self.is_counted.any():
            raise ValueError("No two sentences share a tag, so there is nothing to learn to copy. Add examples.")
        windows = [lesson.window for lesson in lessons]
        self.collator = NeighborCollator(windows, model._processor, model.config.word_pooling)
        rows = Dataset.from_dict({"window": range(len(windows)), "length": [sum(map(len, w.pieces)) for w in windows]})
        if saved is None:
            index = model._fresh().index
            self.store = VectorStore(windows, index.take(np.arange(len(index.tags))), accelerator)
            self.dataset = add_neighbors(rows, self.store.means(), self.gold, options.train_neighbors)
            self.recent: list[list[int]] = []
        else:
            state = safetensors.torch.load_file(saved)
            neighbors, self.recent = ([row[row >= 0].tolist() for row in state[key]] for key in ("neighbors", "recent"))
            self.store = VectorStore(windows, state["vectors"], accelerator)
            self.dataset = rows.add_column("neighbors", neighbors)
        self._fresh: list[tuple[Tensor, Tensor]] = []

    def save(self, path: Path, metadata: dict[str, str]) -> None:
        state = {"neighbors": padded(self.dataset[:]["neighbors"]), "recent": padded(self.recent)}
        safetensors.torch.save_file({**state, "vectors": self.store.vectors.cpu()}, path, metadata)

    def _numbers(self, windows: Sequence[int]) -> Tensor:
        return torch.tensor(sorted({*windows} - {-1}), dtype=torch.int64, device=self.accelerator.device)

    def begin_step(self, batches: Sequence[dict[str, Tensor]], step: int, steps_per_epoch: float) -> Tensor:
        """Settle the neighbors of this process's `batches`, and count the words of the whole step.

        A row of −1 in "counted" only fills up the last batch of an epoch.
        """
        own = [
            (window, neighbors)
            for batch in batches
            for window, neighbors in zip(batch["counted"].tolist(), batch["neighbors"].tolist(), strict=True)
            if window >= 0
        ]
        rows = gather_object(own)
        self._windows = self._numbers([window for window, _ in rows])
        recent = [window for windows in self.recent for window in windows]
        self._recent = self._numbers(recent)
        pool = self._numbers([*recent, *(neighbor for _, neighbors in rows for neighbor in neighbors)])
        if self.options.neighbor_vectors == "live":
            self.store.refresh(pool, self.model._word_encoder(self._run))
        elif self._refreshes(step, steps_per_epoch) > self._refreshes(step - 1, steps_per_epoch) and step:
            # A window that is nobody's neighbor is copied from only just after its own step.
            used = self._numbers([*recent, *chain.from_iterable(self.dataset[:]["neighbors"])])
            self.store.refresh(used, self.model._word_encoder(self._run))
        self._pool = self.store.words(pool)
        return self.is_counted[self.store.words(self._windows)].sum()

    def _run(self, batches: Sequence[tuple[Tensor, Tensor]]) -> Iterator[Sequence[Tensor]]:
        """The encoder in the precision that it trains in."""
        for batch in batches:
            with self.accelerator.autocast():
                states = layer_states(self.model.encoder, self.model.config.layers, *batch)
            yield states

    def _refreshes(self, step: int, steps_per_epoch: float) -> float:
        return (step * self.options.refreshes_per_epoch / steps_per_epoch - _FIRST_REFRESH) // 1

    def loss(self, batch: dict[str, Tensor], vectors: Tensor) -> Tensor:
        """The copy loss summed over the words of `batch`, which have these `vectors`. Neighbors get no gradient."""
        gold, pool = self.gold, self._pool
        rows = torch.repeat_interleave(self.store.sizes[batch["windows"]])
        is_real = batch["counted"][rows] >= 0
        rows, words = rows[is_real], self.store.words(batch["windows"])[is_real]
        vectors = vectors[batch["is_core"]][is_real]
        self._fresh.append((words, vectors.detach()))
        is_neighbor = gold.comparable(words, pool)
        if not self.options.share_neighbors:
            is_own = torch.stack([torch.isin(gold.lessons[pool], near) for near in batch["neighbors"]])
            is_neighbor &= (is_own | torch.isin(gold.lessons[pool], self._recent))[rows]
        scores = vectors @ self.store.vectors[pool].T * self.model.config.scale
        return copy_loss(scores, is_neighbor, gold.tags[words, None] == gold.tags[pool])

    def end_step(self) -> None:
        """Keep the vectors that the step computed anyway."""
        words, vectors = (torch.cat(parts) for parts in zip(*self._fresh, strict=True))
        self._fresh = []
        # Half precision can overflow. The optimizer skips such a step, and the store must too.
        vectors = torch.where(vectors.isfinite().all(dim=1, keepdim=True), vectors, self.store.vectors[words])
        self.store.write(self._windows, words, vectors)
        self.recent = [self._windows.tolist(), *self.recent][: self.options.recent_steps] or [[]]
