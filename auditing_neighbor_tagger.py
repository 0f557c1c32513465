"""Finding likely mistakes in the memory, by tagging each stored sentence from the others."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm.auto import tqdm

from .copying_neighbor_tagger import copy_from
from .decoding_neighbor_tagger import Floats, Ints, best_tags
from .index_neighbor_tagger import Index
from .results_neighbor_tagger import Evidence, Finding
from .search_neighbor_tagger import Search
from .tagging_neighbor_tagger import Request
from .tags_neighbor_tagger import OUTSIDE

_WINDOWS_AT_ONCE = 512


def findings(request: Request, search: Search, limit: int | None, bar: tqdm) -> list[Finding]:
    """The stretches on which an example and the rest of the memory disagree, the strongest disagreement first."""
    index = request.index
    if len(index.window_groups) < 2:
        raise ValueError("An audit compares stored sentences with each other, and the memory holds only one.")
    left_out = _LeftOut(request, search)
    marginals = left_out.marginals(bar)
    suspects = []
    for number, example in enumerate(index.examples):
        own = np.concatenate([next(marginals) for _ in index.windows_of(number)])
        first = int(index.example_edges[number])
        gold = index.tags[first : first + len(own)]
        if not index.plain:  # on its O words, a label that it was not checked for agrees with it
            unchecked = np.r_[False, ~np.array(index.checked_mask(example.checked_labels), dtype=bool).repeat(2)]
            moved = own * unchecked * (gold == 0)[:, None]
            own -= moved
            own[:, 0] += moved.sum(axis=1)
        suggested = best_tags(own, request.grammar)
        words = np.arange(len(own))
        doubts = np.log(own[words, suggested] + 1e-12) - np.log(own[words, gold] + 1e-12)
        for start, end in _disagreements(index, gold, suggested):
            suspects.append((-doubts[start:end].mean(), first + start, suggested[start:end]))
    suspects.sort(key=lambda suspect: suspect[:2])
    return [left_out.finding(start, tags, -doubt) for doubt, start, tags in suspects[:limit]]


def _disagreements(index: Index, gold: Ints, suggested: Ints) -> Iterator[tuple[int, int]]:
    """Each stretch in which the two differ, widened to whole spans of both."""
    inside = np.zeros(len(gold), dtype=bool)
    if not index.plain:
        inside = ((gold > 0) & (gold % 2 == 0)) | ((suggested > 0) & (suggested % 2 == 0))
    starts = np.flatnonzero(~inside)
    ends = np.append(starts[1:], len(gold))
    differs = np.logical_or.reduceat(gold != suggested, starts)
    return zip(starts[differs].tolist(), ends[differs].tolist(), strict=True)


class _LeftOut:
    """Copies into stored windows from every window but their own."""

    def __init__(self, request: Request, search: Search) -> None:
        self.request, self.index, self.search = request, request.index, search

    def _copies(self, windows: Sequence[int]) -> Iterator[tuple[Ints, Floats, Floats]]:
        index, request = self.index, self.request
        queries = [index.vectors[index.window_edges[w] : index.window_edges[w + 1]] for w in windows]
        neighbors = self.search.neighbors(queries, request.options.num_neighbors + 1, request.metric)
        for window, query, near in zip(windows, queries, neighbors, strict=True):
            others = near[near != window] if len(near) > 1 else np.array([(window + 1) % len(index.window_groups)])
            copy = copy_from(index, query, others, request.metric)
            yield copy.positions, copy.probabilities, copy.marginals

    def marginals(self, bar: tqdm) -> Iterator[Floats]:
        windows = range(len(self.index.window_groups))
        for start in windows[::_WINDOWS_AT_ONCE]:
            for _, _, marginals in self._copies(windows[start : start + _WINDOWS_AT_ONCE]):
                bar.update(len(marginals))
                yield marginals

    def finding(self, start: int, suggested: Ints, doubt: float) -> Finding:
        index, end = self.index, start + len(suggested)
        place = index.evidence(start, end, 0)
        gold, new = (tuple(index.tag_names[tag] for tag in tags) for tags in (index.tags[start:end], suggested))
        labels = [index.labels_of_tags(tags).max() for tags in (index.tags[start:end], suggested)]
        label, new_label = (index.labels[number] if number >= 0 else OUTSIDE for number in labels)
        score = float(1 / (1 + np.exp(-doubt / self.request.metric.softening)))
        return Finding(
            example_id=place.example_id,
            source=place.source,
            text=place.text,
            start=place.start,
            end=place.end,
            label=label,
            suggested_label=new_label,
            tags=gold,
            suggested_tags=new,
            score=score,
            evidence=self._opponents(start, suggested),
            offset=place.offset,
        )

    def _opponents(self, start: int, suggested: Ints) -> tuple[Evidence, ...]:
        """The stored spans that the disputed words copy their suggested tags from."""
        index = self.index
        disputed = np.flatnonzero(index.tags[start : start + len(suggested)] != suggested)
        window = index.word_windows[start + disputed[0]]
        disputed = disputed[index.word_windows[start + disputed] == window]
        [(positions, probabilities, _)] = self._copies([window])
        rows = probabilities[start + disputed - index.window_edges[window]]
        weights = (rows * (index.tags[positions] == suggested[disputed, None])).mean(axis=0)
        return index.heaviest_spans(positions, weights, self.request.max_evidence)
