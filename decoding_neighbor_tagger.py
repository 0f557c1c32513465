"""Marginals → tags. Both decoders work on any tagger's marginals; nothing here needs a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]

_TINY = 1e-300  # stands in for a probability of 0, so that paths through one can still be compared


@dataclass(frozen=True)
class Piece:
    """Words `start` to `end` of the input take the tags of a neighbor's words from `neighbor_start` on."""

    start: int
    end: int
    neighbor: int
    neighbor_start: int


class Grammar:
    """Which tags may follow which. When `well_formed`, I-x follows only B-x or I-x.

    The index one past the last tag stands for "no tag", at the start of a sentence.
    """

    def __init__(self, tag_names: Sequence[str], well_formed: bool) -> None:
        index = {name: i for i, name in enumerate(tag_names)}
        self.start = len(tag_names)
        self.is_inside = np.array([well_formed and name.startswith("I-") for name in tag_names], dtype=bool)
        self.inside = np.flatnonzero(self.is_inside)
        # For I-x, the index of B-x; its own, where there is no B-x.
        self.opener = np.array([index.get("B-" + name[2:], i) for i, name in enumerate(tag_names)], dtype=np.int64)

    def allows(self, previous: Ints, tags: Ints) -> NDArray[np.bool_]:
        return ~self.is_inside[tags] | (previous == tags) | (previous == self.opener[tags])

    def entry_costs(self, costs: Floats) -> Floats:
        """For each tag, the least of `costs` [tags + 1] over the tags that it may follow."""
        least = np.full(self.start, costs.min())
        least[self.inside] = np.minimum(costs[self.inside], costs[self.opener[self.inside]])
        return least

    def best_before(self, costs: Floats, tag: int) -> int:
        """The tag whose cost `entry_costs` took for `tag`."""
        if not self.is_inside[tag]:
            return int(costs.argmin())
        return tag if costs[tag] < costs[self.opener[tag]] else int(self.opener[tag])


def best_tags(marginals: Floats, grammar: Grammar) -> Ints:
    """The allowed tag sequence that maximises Σ_t ln p(y_t), by Viterbi in O(words × tags)."""
    tags = marginals.argmax(axis=1)
    if grammar.allows(np.concatenate(([grammar.start], tags))[:-1], tags).all():
        return tags
    word_costs = -np.log(np.maximum(marginals.astype(np.float64), _TINY))
    costs = np.full((len(tags) + 1, grammar.start + 1), np.inf)
    costs[0, grammar.start] = 0
    for t in range(len(tags)):
        costs[t + 1, :-1] = grammar.entry_costs(costs[t]) + word_costs[t]
    if np.isinf(costs[-1].min()):
        raise ValueError("No tag can start a well-formed sequence: every tag is an I- tag.")
    tags[-1] = costs[-1].argmin()
    for t in range(len(tags) - 1, 0, -1):
        tags[t - 1] = grammar.best_before(costs[t], tags[t])
    return tags


def cheapest_pieces(
    marginals: Floats, grammar: Grammar, tags: Ints, follows: NDArray[np.bool_], segment_cost: float, before: int
) -> tuple[Ints, list[int]]:
    """The paper's dynamic program, in O(words × neighbor words):

        J(t) = min over k ≤ t and z in Z with |z| = k of  J(t−k) + c + Σ_{j=1..k} (1 − p(y_{t−k+j} = z_j))

    `tags` holds the neighbors' tags end to end, and `follows[k]` says that position k continues a neighbor. With
    R(t, k) the least cost of words 1..t whose last piece ends at position k, J(t) = min_k R(t, k) and

        R(t, k) = 1 − p(y_t = tags[k]) + min(R(t−1, k−1), J(t−1) + c).

    Under a grammar, J(t−1) is the least cost over the tags that tags[k] may follow. `before` is the tag before word 1.
    Returns the tags, and the word at which each piece starts.
    """
    # Positions are sorted by tag, so that one reduction gives the least cost of each tag.
    order = np.argsort(tags, kind="stable")
    continues = follows & grammar.allows(np.roll(tags, 1), tags)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    previous = np.where(continues, np.roll(rank, 1), len(order))[order]
    tags = tags[order]
    firsts = np.flatnonzero(np.diff(tags, prepend=-1))
    present, counts = tags[firsts], np.diff(firsts, append=len(tags))

    running = np.full((len(marginals) + 1, len(tags) + 1), np.inf)  # R; the last column is "no position"
    by_tag = np.full((len(marginals) + 1, grammar.start + 1), np.inf)
    by_tag[0, before] = 0
    word_costs = 1 - marginals[:, present].astype(np.float64)
    for t in range(len(marginals)):
        restart = (grammar.entry_costs(by_tag[t])[present] + segment_cost).repeat(counts)
        np.add(np.minimum(running[t].take(previous), restart), word_costs[t].repeat(counts), out=running[t + 1, :-1])
        by_tag[t + 1, present] = np.minimum.reduceat(running[t + 1, :-1], firsts)
    if np.isinf(by_tag[-1].min()):
        raise ValueError("No neighbor has a tag that can start a well-formed sequence.")

    chosen, starts = np.empty(len(marginals), dtype=np.int64), []
    k = int(running[-1].argmin())
    for t in range(len(marginals) - 1, -1, -1):
        chosen[t] = tags[k]
        tag_before = grammar.best_before(by_tag[t], tags[k])
        if running[t, previous[k]] <= by_tag[t, tag_before] + segment_cost:
            k = previous[k]
        else:
            starts.append(t)
            k = int(np.where(tags == tag_before, running[t, :-1], np.inf).argmin())
    return chosen, starts[::-1]


def piece_source(piece: Ints, tags: Ints, follows: NDArray[np.bool_], weights: Floats | None = None) -> int:
    """Where the tag sequence `piece` starts among the neighbors' `tags`.

    Of several places, the one with the most copy probability, given `weights` [piece words, neighbor words].
    """
    places = np.flatnonzero(tags[: len(tags) - len(piece) + 1] == piece[0])
    steps = np.arange(len(piece))
    for step in steps[1:]:
        places = places[(tags[places + step] == piece[step]) & follows[places + step]]
    return int(places[0 if weights is None else weights[steps, places[:, None] + steps].sum(axis=1).argmax()])


def decode_marginal(
    marginals: ArrayLike | Sequence[str], tag_names: Sequence[str], *, well_formed: bool = True
) -> list[str]:
    """Each word's most probable tag or, when `well_formed`, the most probable sequence in which I-x continues an x.

    `marginals` is [words, tags], with columns in the order of `tag_names`; or a list of gold tags.
    """
    probabilities = _as_marginals(marginals, tag_names)
    return [tag_names[tag] for tag in best_tags(probabilities, Grammar(tag_names, well_formed))]


def decode_dp(
    marginals: ArrayLike | Sequence[str],
    tag_names: Sequence[str],
    neighbors: Sequence[Sequence[str]],
    *,
    segment_cost: float = 0.4,
    well_formed: bool = True,
) -> tuple[list[str], list[Piece]]:
    """Build the tags from few contiguous pieces of the tag sequences in `neighbors`.

    `marginals` is as for `decode_marginal`. With gold tags this is the paper's oracle.
    """
    probabilities = _as_marginals(marginals, tag_names)
    if not 0 <= segment_cost < np.inf:
        raise ValueError(f"segment_cost must be a number of at least 0, not {segment_cost!r}.")
    tags = _indices([tag for neighbor in neighbors for tag in neighbor], tag_names)
    if not len(tags):
        raise ValueError("The dp decoder needs at least one neighbor with tags to copy.")
    places = [(i, j) for i, neighbor in enumerate(neighbors) for j in range(len(neighbor))]
    follows = np.array([j > 0 for _, j in places])
    grammar = Grammar(tag_names, well_formed)
    chosen, starts = cheapest_pieces(probabilities, grammar, tags, follows, segment_cost, grammar.start)
    pieces = [
        Piece(start, end, *places[piece_source(chosen[start:end], tags, follows)])
        for start, end in zip(starts, [*starts[1:], len(chosen)], strict=False)
    ]
    return [tag_names[tag] for tag in chosen], pieces


def _indices(tags: Sequence[str], tag_names: Sequence[str]) -> Ints:
    index = {name: i for i, name in enumerate(tag_names)}
    if unknown := set(tags) - set(index):
        raise ValueError(f"The tag {min(unknown)!r} is not in tag_names.")
    return np.array([index[tag] for tag in tags], dtype=np.int64)


def _as_marginals(marginals: ArrayLike | Sequence[str], tag_names: Sequence[str]) -> Floats:
    if hasattr(marginals, "detach"):
        marginals = marginals.detach().double().cpu().numpy()
    values = np.asarray(marginals)
    if values.dtype.kind == "U" or values.shape == (0,):
        return np.eye(len(tag_names))[_indices(values.tolist(), tag_names)]
    if values.ndim != 2 or values.shape[1] != len(tag_names):
        raise ValueError(f"marginals must have the shape [words, {len(tag_names)} tags], not {list(values.shape)}.")
    if not ((values >= 0) & (values <= 1 + 1e-4)).all():
        raise ValueError("marginals must be probabilities from 0 to 1. Apply a softmax to logits first.")
    return values.astype(np.float64)
