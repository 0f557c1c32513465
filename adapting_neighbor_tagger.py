"""Fitting the similarity to a memory, with the encoder frozen."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .copying_neighbor_tagger import copy_loss
from .encoding_neighbor_tagger import Similarity, progress_bar
from .lessons_neighbor_tagger import Gold, Lesson
from .linear_neighbor_tagger import linear

MAX_WORDS = 16_000  # fitted on; a larger memory is sampled
_BATCH = 384  # words, which copy from each other
_WORDS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS = 16, 40, 300
_RATE = 7e-4
_SCALE = 20
_MARGIN = 0.08  # taken from the cosine of words with the same tag
# Fitted marginals are more sure of themselves, and need no correction for crowded words.
_FITTED_METRIC = {"softening": 2.0, "crowding": 0.0}
_DROPOUT = 0.5
_MASKS_AT_ONCE = 32
_OUTSIDE_SHARE = 0.25  # how often an O word is drawn, beside any other


class _Words(Gold):
    """The words of the lessons, with their features.

    Attributes:
        features: Standardised, of every word of every window; the last row is the zero of a missing word.
        rows: [words, 3], the rows of each core word, the word before it and the word after it.
    """

    def __init__(self, similarity: Similarity, lessons: Sequence[Lesson], features: Sequence[Tensor]) -> None:
        device = similarity.projection.device
        super().__init__(lessons, device)
        self.features = similarity.standardise(torch.cat([*features, features[0][:1]]).to(device))
        self.features[-1] = 0
        rows, start = [], 0
        for lesson in lessons:
            window = lesson.window
            own = np.arange(window.lead, window.lead + len(lesson.tags))[:, None] + [0, -1, 1]
            rows.append(np.where((own >= 0) & (own < len(window.pieces)), start + own, -1))
            start += len(window.pieces)
        self.rows = torch.from_numpy(np.concatenate(rows)).to(device)

    def inputs(self, words: Tensor, weights: Tensor, out: Tensor | None = None) -> Tensor:
        """[words, 3 × size], times `weights` [n, 3, size], which the words take in turn."""
        rows = torch.index_select(self.features, 0, self.rows[words].flatten() % len(self.features), out=out)
        return rows.view(-1, *weights.shape[:2], rows.shape[1]).mul_(weights).view(len(words), -1)


def fit(
    similarity: Similarity, lessons: Sequence[Lesson], features: Sequence[Tensor], seed: int, progress: bool
) -> tuple[Similarity, dict[str, float]]:
    """A copy of `similarity` whose first half minimises the copy loss, and the settings of `Metric` that suit it.

    The second half stays as seeded, and keeps apart the words of labels that are added later. Unless two sentences
    have labels and two share a tag, there is nothing to fit.
    """
    fitted = copy.deepcopy(similarity)
    fitted.projection.data.copy_(similarity.seeded_projection())
    words = _Words(similarity, lessons, features)
    labelled = torch.nonzero(~words.is_outside)[:, 0]
    if len(words.sentences[labelled].unique()) < 2 or not words.is_shared().any():
        return fitted, {}
    context = similarity.context_weights()
    seeded = (similarity.seeded_projection() / context[:, None]).transpose(0, 1).flatten(1)
    half = len(seeded) // 2
    with torch.inference_mode(False), torch.no_grad():
        trained = _train(seeded[:half].clone(), words, context, seed, progress)
    fitted.projection.data[:, :half] = (trained.unflatten(1, (3, -1)) * context).transpose(0, 1)
    background = _background(words, labelled[:: len(labelled) // 1000 + 1], seeded, context)
    return fitted, {"background": background, **_FITTED_METRIC}


def _train(weight: Tensor, words: _Words, context: Tensor, seed: int, progress: bool) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    count = len(words.tags)
    steps = min(max(count // _WORDS_PER_STEP, _FEWEST_STEPS), _MOST_STEPS)
    size = min(_BATCH, count - count % _MASKS_AT_ONCE or count)
    masks_at_once = min(size, _MASKS_AT_ONCE)
    chances = torch.where(words.is_outside, _OUTSIDE_SHARE, 1.0).cpu()
    # Drawing new dropout for every word would take longer than the step itself, so a few masks from a pool take turns.
    masks = (torch.rand(256, 3, words.features.shape[1], generator=generator) > _DROPOUT).to(weight.device) * context
    reused = weight.new_empty(3 * size, words.features.shape[1])
    optimizer = torch.optim.Adam([weight], _RATE, fused=True)
    with progress_bar(steps, "Adapting", progress, unit="step") as bar:
        for step in range(steps):
            batch = torch.multinomial(chances, size, generator=generator).to(weight.device)
            first = int(torch.randint(len(masks) - masks_at_once, (), generator=generator))
            inputs = words.inputs(batch, masks[first : first + masks_at_once], reused)
            projected = linear(inputs, weight).requires_grad_()
            loss = _loss(projected, words, batch)
            weight.grad = linear(torch.autograd.grad(loss, projected)[0].T, inputs.T)
            optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimizer.step()
            bar.update()
    return weight


@torch.enable_grad()
def _loss(projected: Tensor, words: _Words, batch: Tensor) -> Tensor:
    """The copy loss per word of `batch`, whose words copy from each other."""
    vectors = nn.functional.normalize(projected)
    comparable, is_right = words.comparable(batch, batch), words.tags[batch, None] == words.tags[batch]
    return copy_loss((vectors @ vectors.T - _MARGIN * is_right) * _SCALE, comparable, is_right) / len(batch)


def _background(words: _Words, labelled: Tensor, seeded: Tensor, context: Tensor) -> float:
    """The more alike this encoder finds labelled words of different windows, the more alike a new one must be."""
    vectors = nn.functional.normalize(words.inputs(labelled, context[None]) @ seeded.T)
    typical = (vectors @ vectors.T).masked_fill(~words.comparable(labelled, labelled), -1).amax(dim=1).median()
    return round(float((2 * typical - 0.15).clamp(0.3, 0.45)), 2)
