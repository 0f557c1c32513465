"""Neighbors → marginals: the copy model of Wiseman and Stratos (2019), and its loss."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .configuration_neighbor_tagger import Metric
from .decoding_neighbor_tagger import Floats, Ints
from .index_neighbor_tagger import Index
from .linear_neighbor_tagger import linear

SMALL_MEMORY = 20_000  # words; `Index.density` takes quadratic time, and a larger memory does well without it
_LATE_SHARE = 0.35  # what the fitted half of a vector counts for a label that the fit never saw
_LATE_SOFTENING = 0.4  # makes its marginals as sure as fitted ones
_WORDS_AT_ONCE = 256
_NEVER = -1e9  # a score whose exponential is 0, and whose gradient is finite


def copy_probabilities(similarities: Tensor, scale: float) -> Tensor:
    """p(k | t) ∝ exp(scale · x_t · x'_k), over the words k of all neighbors. [words, neighbor words]."""
    return (similarities * scale).softmax(dim=-1)


def marginals(probabilities: Tensor, tags: Tensor, num_tags: int) -> Tensor:
    """p(y_t = z) = Σ p(k | t) over the neighbor words k with y'_k = z. [words, num_tags]."""
    totals = probabilities.new_zeros(len(probabilities), num_tags)
    return totals.scatter_add(1, tags.expand(len(probabilities), -1), probabilities)


def copy_loss(scores: Tensor, is_neighbor: Tensor, is_right: Tensor) -> Tensor:
    """−Σ_t ln p(y_t = the true tag) = Σ_t [ln Σ_k exp(s_tk) − ln Σ_{k with the true tag} exp(s_tk)].

    All three are [words, stored words], and k runs over those of `is_neighbor`. A word that has no such k with its
    tag adds nothing.
    """
    scores = scores.masked_fill(~is_neighbor, _NEVER)
    losses = scores.logsumexp(dim=-1) - scores.masked_fill(~is_right, _NEVER).logsumexp(dim=-1)
    return (losses * (is_neighbor & is_right).any(dim=-1)).sum()


def share_unchecked(spans: Floats, outside: Floats, checked: np.ndarray) -> Floats:
    """Marginals over O and the span tags, given that some O words were not checked for some labels.

    Such a word means "O, or a label that nobody looked for". Its probability is divided between O and each of those
    labels x as 1 : r_x, where r_x = p(x) / p(O words that were checked for x) comes from the examples that did look.

    Args:
        spans: [words, 2 × labels], the probability of copying B-x and I-x.
        outside: [words, groups], the probability of copying an O of each group.
        checked: [groups, labels].
    """
    odds = spans / (outside @ checked + 1e-100).repeat(2, axis=1)
    unchecked = ~checked.repeat(2, axis=1)
    stays = outside / (1 + odds @ unchecked.T)
    return np.concatenate([stays.sum(axis=1, keepdims=True), spans + odds * (stays @ unchecked)], axis=1)


@dataclass(frozen=True)
class Copy:
    """How the words of one window copy from their neighbors.

    Attributes:
        positions: The neighbors' words, as positions in the index.
        probabilities: [words, neighbor words].
        marginals: [words, tags].
    """

    positions: Ints
    probabilities: Floats
    marginals: Floats


def _corrections(index: Index, positions: Ints, metric: Metric) -> Tensor:
    """What is added to each stored word's similarity, against three faults of a small memory.

    Words in a crowd of like ones are near to everything, first words of spans open too many, and a common label
    outvotes a rare one.
    """
    opens_span = torch.from_numpy(index.tags[positions] % 2 == 1).to(index.device)
    corrections = opens_span * (math.log(metric.opening_weight) / metric.scale)
    if metric.balance:
        corrections -= metric.balance / metric.scale * index.commonness[positions]
    return corrections - metric.crowding * index.density[positions] if metric.crowding else corrections


def _attend(index: Index, query: Tensor, positions: Ints, metric: Metric) -> tuple[Tensor, Tensor]:
    """The copy probabilities, and for each word their sums by class, its top similarity and probability."""
    if len(positions) == len(index.tags):
        similarities = linear(query, index.vectors)
    else:
        similarities = query @ index.take(positions).T
    if not index.plain and len(index.tags) <= SMALL_MEMORY:
        similarities += _corrections(index, positions, metric)
    probabilities = copy_probabilities(similarities, metric.scale)
    classes = torch.from_numpy(index.classes[positions]).to(query.device, torch.int64)
    mass = marginals(probabilities, classes, len(index.tag_names) + len(index.checked))
    return probabilities, torch.cat([mass, similarities.amax(1, True), probabilities.amax(1, True)], dim=1)


def _by_tag(index: Index, sums: Tensor, metric: Metric) -> tuple[Floats, Floats]:
    """The marginals from the sums of `_attend`, and what the background has raised their total to."""
    num_tags, values = len(index.tag_names), sums.cpu().double().numpy()
    mass, nearest, likeliest = values[:, :-2], values[:, -2:-1], values[:, -1:]
    by_tag = mass[:, :num_tags]
    if not index.plain:
        # The background is one more group of O words, checked for every label. Any word's probability gives its own.
        background = np.zeros((len(mass), 1))
        if metric.background is not None:
            background = likeliest * np.exp(np.minimum(metric.scale * (metric.background - nearest), 100))
        checked = np.concatenate([index.checked, np.ones_like(index.checked[:1])])
        by_tag = share_unchecked(by_tag[:, 1:], np.concatenate([mass[:, num_tags:], background], axis=1), checked)
    total = by_tag.sum(axis=1, keepdims=True)
    return by_tag / total, total


def soften(marginals: Floats, softening: float) -> Floats:
    """p^(1 / softening), normalised again. The order of a word's tags stays."""
    softened = marginals ** (1 / softening)
    return softened / softened.sum(axis=1, keepdims=True)


def _late_tags(index: Index, metric: Metric) -> np.ndarray:
    """For each tag, whether its span label came after `adapt`, which may have learnt such words as O."""
    if index.plain or metric.fitted_labels is None:
        return np.zeros(len(index.tag_names), dtype=bool)
    return np.array([False, *(label not in metric.fitted_labels for label in index.labels for _ in "BI")])


def _late_query(query: Tensor) -> Tensor:
    """Scaled so that, in its product with a stored vector, the first half counts `_LATE_SHARE`."""
    halves = zip(query.tensor_split([query.shape[1] // 2], dim=1), (_LATE_SHARE, 1 - _LATE_SHARE), strict=True)
    return torch.cat([half * share / half.square().sum(1, True).clamp(min=1e-6) for half, share in halves], dim=1)


def _joined(usual: Floats, late: Floats, is_late: np.ndarray) -> Floats:
    """Late tags have their `late` marginals, and the others share the rest as in `usual`."""
    late, others = soften(late, _LATE_SOFTENING), (usual + 1e-300) * ~is_late
    rest = late[:, ~is_late].sum(axis=1, keepdims=True)
    return np.where(is_late, late, others / others.sum(axis=1, keepdims=True) * rest)


def copy_from(index: Index, query: Tensor, windows: Ints, metric: Metric) -> Copy:
    """Copy into the words `query` [words, width] from the stored `windows`."""
    positions = index.positions(windows)

    def copied(vectors: Tensor) -> tuple[Floats, Floats]:
        probabilities, sums = _attend(index, vectors, positions, metric)
        by_tag, total = _by_tag(index, sums, metric)
        return probabilities.cpu().numpy() / total.astype(np.float32), by_tag

    probabilities, by_tag = copied(query)
    if (is_late := _late_tags(index, metric)).any():
        late_probabilities, late = copied(_late_query(query))
        probabilities = np.where(is_late[index.tags[positions]], late_probabilities, probabilities)
        by_tag = _joined(by_tag, late, is_late)
    return Copy(positions, probabilities, by_tag)


def copy_marginals(index: Index, queries: Sequence[Tensor], neighbors: Sequence[Ints], metric: Metric) -> list[Floats]:
    """The `marginals` that `copy_from` gives for each query and its neighbors. Only they leave the device."""

    def copied(vectors: Iterable[Tensor]) -> Floats:
        pairs: Iterable[tuple[Tensor, Ints]] = zip(vectors, neighbors, strict=True)
        if all(windows is neighbors[0] for windows in neighbors):
            pairs = ((part, neighbors[0]) for part in torch.cat(list(vectors)).split(_WORDS_AT_ONCE))
        sums = [_attend(index, query, index.positions(windows), metric)[1] for query, windows in pairs]
        return _by_tag(index, torch.cat(sums), metric)[0]

    by_tag = copied(queries)
    if (is_late := _late_tags(index, metric)).any():
        by_tag = _joined(by_tag, copied(map(_late_query, queries)), is_late)
    return np.split(by_tag, np.cumsum([len(query) for query in queries[:-1]], dtype=int))
