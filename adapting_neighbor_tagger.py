"""Fitting the similarity to a memory, with the encoder frozen."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .copying_neighbor_tagger import copy_loss
from .encoding_neighbor_tagger import Similarity, progress_bar
from .lessons_neighbor_tagger import Encoded, Words
from .linear_neighbor_tagger import linear
from .primer_neighbor_tagger import primer_for

MAX_WORDS = 16_000  # fitted on; a larger memory is sampled
_BATCH = 384  # words, which copy from each other
_STEPS = 16, 40, 300  # the memory's words for each step; the fewest steps; the most
_RATE = 7e-4
_SCALE = 20
_MARGIN = 0.08  # taken from the cosine of words with the same tag
# Fitted marginals are more sure of themselves, and need no correction for crowded words.
_FITTED_METRIC = {"softening": 2.0, "crowding": 0.0}
_DROPOUT = 0.5
_MASKS_AT_ONCE = 32
_OUTSIDE_SHARE = 0.25  # how often an O word is drawn, beside any other
# The more of the primer's mentions it has seen, the more the fitted half counts.
_MENTIONS, _PRIMER_SHARES, _PRIMER_BACKGROUNDS = (0, 500), (0.5, 0.75), (0.35, 0.45)
_PRIMER_STEPS = 4, 200, 1000
# A span whose chance is under about half of the F1 lowers it.
_PRIMER_SETTINGS = {"softening": 2.5, "balance": 0.5, "min_score": 0.4}
_OWN = 160  # words of a batch, at most, which are then the memory's


class _Draw(NamedTuple):
    """How many words of each batch are drawn with these chances."""

    chances: Tensor
    words: int


def fit(
    similarity: Similarity, own: Encoded, primer: Encoded | None, seed: int, progress: bool
) -> tuple[Similarity, dict[str, float]] | None:
    """A copy of `similarity` whose first half minimises the copy loss, and the "auto" settings that suit it.

    The second half stays as it is, and keeps apart the words of labels that are added later. Kinds of the `primer`
    that match a label are fitted on too. Without one, there is nothing to fit unless two sentences have labels and two
    share a tag.
    """
    fitted, words = copy.deepcopy(similarity), Words(similarity, own)
    labelled, count = torch.nonzero(~words.is_outside)[:, 0], len(words.tags)
    seeded = similarity.side_by_side(similarity.seeded_projection())
    chances = torch.where(words.is_outside, _OUTSIDE_SHARE, 1.0).cpu()
    if primer is not None and (extra := primer_for(words, primer, similarity)):
        del words  # its features are large
        words = Words(similarity, Encoded([*extra.lessons, *own.lessons], [*primer.features, *own.features]))
        theirs, ours = torch.where(extra.is_outside, _OUTSIDE_SHARE, extra.is_matched), min(_OWN, count * 3 // 4 + 1)
        draws = [_Draw(torch.cat([theirs, 0 * chances]), _BATCH - ours), _Draw(torch.cat([0 * theirs, chances]), ours)]
        share, background = (
            round(float(np.interp(extra.mentions, _MENTIONS, ends)), 2)
            for ends in (_PRIMER_SHARES, _PRIMER_BACKGROUNDS)
        )
        schedule, metric = _PRIMER_STEPS, {"background": background, **_PRIMER_SETTINGS}
    elif len(words.sentences[labelled].unique()) < 2 or not words.is_shared().any():
        return None
    else:
        draws = [_Draw(chances, min(_BATCH, count - count % _MASKS_AT_ONCE or count))]
        schedule, share = _STEPS, 0.5
        metric = {"background": _background(words, labelled[:: len(labelled) // 1000 + 1], seeded)}
    steps = int(np.clip(count // schedule[0], *schedule[1:]))
    half = len(seeded) // 2
    with torch.inference_mode(False), torch.no_grad():
        trained = _train(seeded[:half].clone(), words, draws, steps, seed, progress)
    fitted.projection.data[:, :half] = similarity.stacked(trained)
    fitted.first_share.fill_(share)
    return fitted, _FITTED_METRIC | metric


def _train(weight: Tensor, words: Words, draws: Sequence[_Draw], steps: int, seed: int, progress: bool) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    size = sum(draw.words for draw in draws)
    masks_at_once = min(size, _MASKS_AT_ONCE)
    # Drawing new dropout for every word would take longer than the step itself, so a few masks from a pool take turns.
    masks = (torch.rand(256, 3, words.features.shape[1], generator=generator) > _DROPOUT).to(
        weight.device
    ) * words.context
    reused = weight.new_empty(3 * size, words.features.shape[1])
    optimizer = torch.optim.Adam([weight], _RATE, fused=True)
    with progress_bar(steps, "Adapting", progress, unit="step") as bar:
        for step in range(steps):
            batch = torch.cat([torch.multinomial(*draw, generator=generator) for draw in draws]).to(weight.device)
            first = int(torch.randint(len(masks) - masks_at_once, (), generator=generator))
            inputs = words.inputs(batch, masks[first : first + masks_at_once], reused)
            projected = linear(inputs, weight).requires_grad_()
            loss = _loss(projected, words, batch, draws[-1].words)
            weight.grad = linear(torch.autograd.grad(loss, projected)[0].T, inputs.T)
            optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimizer.step()
            bar.update()
    return weight


@torch.enable_grad()
def _loss(projected: Tensor, words: Words, batch: Tensor, own: int) -> Tensor:
    """The copy loss per word of `batch`, whose words copy from each other.

    Tagging copies from the memory's words alone, the last `own`. If there are others, that is half of the loss.
    """
    vectors = nn.functional.normalize(projected)
    comparable, is_right = words.comparable(batch, batch), words.tags[batch, None] == words.tags[batch]
    scores = (vectors @ vectors.T - _MARGIN * is_right) * _SCALE
    starts = sorted({0, len(batch) - own})
    losses = [copy_loss(scores[:, start:], comparable[:, start:], is_right[:, start:]) for start in starts]
    return torch.stack(losses).mean() / len(batch)


def _background(words: Words, labelled: Tensor, seeded: Tensor) -> float:
    """The more alike this encoder finds labelled words of different windows, the more alike a new one must be."""
    vectors = words.vectors(labelled, seeded)
    typical = (vectors @ vectors.T).masked_fill(~words.comparable(labelled, labelled), -1).amax(dim=1).median()
    return round(float((2 * typical - 0.15).clamp(0.3, 0.45)), 2)
