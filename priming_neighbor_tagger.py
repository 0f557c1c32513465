"""A new model's projection: random, and stretched along the directions that tell the primer's kinds apart."""

import numpy as np
import torch
from torch import nn

from .encoding_neighbor_tagger import Similarity
from .lessons_neighbor_tagger import Encoded, Words
from .linear_neighbor_tagger import linear

PRIMING_STEP = 2  # of the primer's sentences, every second is used
_OUTSIDE_STEP = 3  # and of their O words, every third
_RIDGE = 0.25  # as a share of a word's squared length
_STRETCH = 1.4  # how long a mention's vector is in these directions, beside its random part


@torch.no_grad()
def prime(similarity: Similarity, primer: Encoded) -> None:
    """Add to the seeded projection a ridge regression from words to their kinds, mixed at random.

    It is fitted to give 0 for O words, so other words than mentions keep nearly the vectors that they had.
    """
    words = Words(similarity, primer)
    mentions, outside = torch.nonzero(~words.is_outside)[:, 0], torch.nonzero(words.is_outside)[::_OUTSIDE_STEP, 0]
    inputs = words.inputs(torch.cat([mentions, outside]), words.context[None])
    targets = torch.cat([nn.functional.one_hot(part[mentions]) for part in (words.tags, words.labels)], dim=1).float()
    targets = nn.functional.pad(targets / targets.sum(dim=0).clamp(min=1).sqrt(), (0, 0, 0, len(outside)))
    mixing = np.random.RandomState(1).standard_normal((targets.shape[1], similarity.projection.shape[1]))
    gram = linear(inputs, inputs)
    gram.diagonal().add_(_RIDGE * gram.diagonal().mean() + 1e-6)
    added = torch.linalg.solve(gram.cpu(), targets.cpu() @ torch.from_numpy(mixing).float()).T.to(gram.device) @ inputs
    seeded = similarity.side_by_side(similarity.seeded_projection())
    lengths = [(inputs[: len(mentions)] @ weight.T).norm(dim=1).mean() + 1e-6 for weight in (seeded, added)]
    similarity.projection.copy_(similarity.stacked(seeded + _STRETCH * lengths[0] / lengths[1] * added))
