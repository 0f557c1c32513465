"""Finding likely mistakes in the memory, by leaving each stored span out in turn.

Copying alone ranks mistakes poorly: one wrong example makes its nearest neighbor look just as wrong. So copying only
proposes missed, false and misplaced spans, and a kernel ridge regression over all spans judges those and every label.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from .copying_neighbor_tagger import copy_from
from .decoding_neighbor_tagger import Floats, Ints, best_tags
from .index_neighbor_tagger import Index
from .results_neighbor_tagger import Finding
from .search_neighbor_tagger import Search
from .tagging_neighbor_tagger import Request
from .tags_neighbor_tagger import OUTSIDE, tags_from_spans

AUDIT_WIDTH = 2048  # of the vectors that claims are compared by
_WINDOWS_AT_ONCE = 512
_CLAIMS_AT_ONCE = 4000
_RIDGE = 0.5
_BOUNDARY_WEIGHT = 0.5  # on clean data, more of the findings about O are false alarms than of those about a label


@dataclass(frozen=True)
class Claim:
    """That the positions `start` to `end` have the label with this index; −1 is O.

    Attributes:
        rival: Where copying disputes the claim: the first position of the stretch in doubt, and its tags instead.
        is_judged: False for O words that only show what O looks like.
    """

    start: int
    end: int
    label: int
    rival: tuple[int, tuple[int, ...]] | None = None
    is_judged: bool = True


def claims_of(request: Request, search: Search) -> list[Claim]:
    """Every span, every stretch whose boundaries copying disputes, and a sample of undisputed O words; in order."""
    index = request.index
    if len(index.window_groups) < 2:
        raise ValueError("An audit compares stored sentences with each other, and the memory holds only one.")
    starts = np.unique(index.span_starts)
    spans = zip(
        starts.tolist(),
        np.append(starts[1:], len(index.tags)).tolist(),
        index.word_labels[starts].tolist(),
        strict=True,
    )
    claims = [Claim(*span) for span in spans if span[2] >= 0]
    if index.plain:
        return claims
    marginals = _left_out_marginals(request, search)
    outside: list[int] = []
    disputed: list[Claim] = []
    for number, example in enumerate(index.memory.examples()):
        own = np.concatenate([next(marginals) for _ in index.windows_of(number)])
        first = int(index.example_edges[number])
        gold = index.tags[first : first + len(own)]
        outside += (first + np.flatnonzero((gold == 0) & (own[:, 0] > 0.5))).tolist()
        # On its O words, a label that the example was not checked for agrees with it.
        moved = (
            own
            * np.r_[False, ~np.array(index.checked_mask(example.checked_labels), dtype=bool).repeat(2)]
            * (gold == 0)[:, None]
        )
        own -= moved
        own[:, 0] += moved.sum(axis=1)
        disputed += _disputes(first, gold, best_tags(own, request.grammar))
    sample = [Claim(at, at + 1, -1, is_judged=False) for at in outside[:: len(outside) // max(len(claims), 200) + 1]]
    in_dispute = {(claim.start, claim.end) for claim in disputed}  # a twin would vouch for itself
    claims = [claim for claim in claims if (claim.start, claim.end) not in in_dispute]
    return sorted([*claims, *disputed, *sample], key=lambda claim: claim.start)


def _left_out_marginals(request: Request, search: Search) -> Iterator[Floats]:
    """For each stored window, from every window but itself."""
    index = request.index
    count = len(index.window_groups)
    for first in range(0, count, _WINDOWS_AT_ONCE):
        windows = range(first, min(first + _WINDOWS_AT_ONCE, count))
        queries = index.take(index.positions(np.array(windows))).split(index.window_sizes[windows].tolist())
        neighbors = search.neighbors(queries, request.options.num_neighbors + 1, request.metric)
        for window, query, near in zip(windows, queries, neighbors, strict=True):
            others = near[near != window] if len(near) > 1 else np.array([(window + 1) % count])
            yield copy_from(index, query, others, request.metric).marginals


def _disputes(first: int, gold: Ints, copied: Ints) -> Iterator[Claim]:
    """A claim for each run of words that one side calls O and the other does not."""
    starts = np.flatnonzero(~(((gold > 0) & (gold % 2 == 0)) | ((copied > 0) & (copied % 2 == 0))))
    differs = np.logical_or.reduceat((gold == 0) != (copied == 0), starts)
    for start, end in zip(starts[differs], np.append(starts[1:], len(gold))[differs], strict=True):
        rival = first + int(start), tuple(copied[start:end].tolist())
        kinds = groupby(range(start, end), lambda at: ((gold[at] - 1) // 2, (gold[at] == 0) != (copied[at] == 0)))
        for (label, is_disputed), run in kinds:
            if is_disputed and (words := list(run)):
                yield Claim(first + words[0], first + words[-1] + 1, int(label), rival)


def claim_vectors(claims: list[Claim], example_vectors: Iterable[Tensor]) -> Tensor:
    """The mean word vector of each claim, from the vectors of each example in turn."""
    means: list[Tensor] = []
    first = 0
    for vectors in example_vectors:
        while len(means) < len(claims) and (claim := claims[len(means)]).start < first + len(vectors):
            means.append(vectors[claim.start - first : claim.end - first].mean(0).half().cpu())
        first += len(vectors)
    return torch.stack(means)


def left_out_scores(kernel: Tensor, targets: Tensor, ridge: float) -> Tensor:
    """Kernel ridge regression's prediction for each row from all the others: y_i − (G y)_i / G_ii, G = (K + λI)⁻¹."""
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel + ridge * torch.eye(len(kernel))))
    return targets - inverse @ targets / inverse.diagonal()[:, None]


def findings(request: Request, claims: list[Claim], vectors: Tensor, limit: int | None) -> list[Finding]:
    """The claims that the others contradict, the clearest first."""
    index = request.index

    def spelling(number: int) -> int:
        quote = index.evidence(claims[number].start, claims[number].end, 0)
        return zlib.crc32(quote.text[quote.start : quote.end].casefold().encode(errors="replace"))

    # A large memory is judged in parts, with the mentions of a name in the same part.
    order = sorted(range(len(claims)), key=spelling)
    found: dict[tuple[str, int], Finding] = {}
    for part in np.array_split(order, -(-len(claims) // _CLAIMS_AT_ONCE)):
        for finding in _judge(request, [claims[i] for i in part], vectors[part].float()):
            place = finding.example_id, finding.offset + finding.start
            found[place] = max(finding, found.get(place, finding), key=lambda one: one.score)
    return sorted(found.values(), key=lambda finding: (-finding.score, finding.example_id, finding.start))[:limit]


def _judge(request: Request, claims: list[Claim], vectors: Tensor) -> Iterator[Finding]:
    index = request.index
    vectors = nn.functional.normalize(vectors - vectors.mean(0))
    cosines = vectors @ vectors.T
    labels = np.array([claim.label for claim in claims])
    positions = np.array([claim.start for claim in claims])
    targets = nn.functional.one_hot(torch.from_numpy(labels + 1), len(index.labels) + 1).float()
    scores = left_out_scores((2 * (cosines - 1)).exp(), targets, _RIDGE).numpy()
    counts = np.bincount(labels + 1)

    def is_whole(claim: Claim) -> bool:
        return claim.rival == (claim.start, (0,) * (claim.end - claim.start))

    for claim, row, near in zip(claims, scores, cosines, strict=True):
        if not claim.is_judged or counts[claim.label + 1] < 2:  # nothing can speak for a label's only span
            continue
        is_relabelled = claim.rival is None or (claim.label >= 0 and row.argmax() > 0 and is_whole(claim))
        if claim.rival is None or is_relabelled:
            start, rival = claim.start, int(row[1:].argmax())
            tags = tags_from_spans([(0, claim.end - start, index.labels[rival])], claim.end - start, index.plain)
        else:
            start, rival = claim.rival[0], (claim.rival[1][claim.start - claim.rival[0]] - 1) // 2
            tags = [index.tag_names[tag] for tag in claim.rival[1]]
        if (margin := float(row[rival + 1] - row[claim.label + 1])) <= 0:
            continue
        others = index.word_windows[positions] != index.word_windows[claim.start]
        weights = (near[others] * 10).softmax(0).numpy() * (labels[others] == rival)
        if evidence := index.heaviest_spans(positions[others], weights, request.max_evidence):
            place = vars(index.evidence(start, start + len(tags), 0))
            stored = slice(start, start + len(tags))
            yield Finding(
                **{key: place[key] for key in ("example_id", "source", "text", "start", "end", "offset")},
                label=_label(index, index.tags[stored]),
                suggested_label=_label(index, np.array([index.tag_ids[tag] for tag in tags])),
                tags=tuple(index.tag_names[tag] for tag in index.tags[stored]),
                suggested_tags=tuple(tags),
                score=float(np.tanh(margin * (1 if is_relabelled else _BOUNDARY_WEIGHT))),
                evidence=evidence,
            )


def _label(index: Index, tags: Ints) -> str:
    """The first label among `tags`, or O."""
    return next((index.labels[label] for label in index.labels_of_tags(tags) if label >= 0), OUTSIDE)
