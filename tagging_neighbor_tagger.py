"""One sentence's vectors and neighbors → its tags, spans, evidence and segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
from torch import Tensor

from .configuration_neighbor_tagger import DecodeOptions, Metric
from .copying_neighbor_tagger import Copy, copy_from, copy_marginals, soften
from .decoding_neighbor_tagger import Floats, Grammar, Ints, best_tags, cheapest_pieces, piece_source
from .examples_neighbor_tagger import word_spans
from .index_neighbor_tagger import Index
from .inputs_neighbor_tagger import Input, Match
from .results_neighbor_tagger import Evidence, Result, Segment, Span
from .search_neighbor_tagger import Search
from .tags_neighbor_tagger import spans_from_tags, tags_from_spans

_WINDOWS_AT_ONCE = 128  # whose marginals are held together


@dataclass(frozen=True)
class Request:
    """What stays the same for every sentence of one call."""

    index: Index
    options: DecodeOptions
    metric: Metric
    explain: bool | str = False
    max_evidence: int = 3
    marginals: bool = False
    grammar: Grammar = field(init=False)

    def __post_init__(self) -> None:
        well_formed = self.options.well_formed and not self.index.plain
        object.__setattr__(self, "grammar", Grammar(self.index.tag_names, well_formed))


class Query(NamedTuple):
    """The vectors of an input window's words and its neighbors; and its marginals, if nothing more will be needed."""

    vectors: Tensor
    neighbors: Ints
    marginals: Floats | None


def queries_of(request: Request, search: Search, vectors: Sequence[Tensor]) -> Iterator[Query]:
    """A query for each window, from the vectors of many."""
    found = search.neighbors(vectors, request.options.num_neighbors, request.metric)
    neighbors = [_with_opener(request, windows) for windows in found]
    needs_more = request.explain or request.options.decode == "dp"
    for start in range(0, len(vectors), _WINDOWS_AT_ONCE):
        part = vectors[start : start + _WINDOWS_AT_ONCE], neighbors[start : start + _WINDOWS_AT_ONCE]
        yield from map(
            Query, *part, repeat(None) if needs_more else copy_marginals(request.index, *part, request.metric)
        )


def _with_opener(request: Request, neighbors: Ints) -> Ints:
    """A window can lie wholly inside a long span. If every neighbor does, add one where such a span starts."""
    index, starts = request.index, request.index.window_edges[neighbors]
    if request.grammar.is_inside[index.tags[starts]].all():
        return np.union1d(neighbors, index.word_windows[index.span_starts[starts[:1]]])
    return neighbors


def tag_input(request: Request, item: Input, windows: Iterator[Query]) -> Result:
    """Tag one input. `windows` gives the query of each of its windows in turn."""
    in_memory = bool(item.passages) and all(passage.match for passage in item.passages)
    result = Result(item.text, item.words, item.offsets, [], [], [], [], [], in_memory)
    for passage in item.passages:
        first, last = passage.sentences[0][0], passage.sentences[-1][1]
        known = _Known.of(request.index, passage.match, item.offsets[first:last]) if passage.match else None
        for start, end in passage.sentences:
            own, covered = [], start
            while covered < end:
                own.append(next(windows))
                covered += len(own[-1].vectors)
            _Sentence(request, result, start, own, known and known.part(start - first, end - first)).tag()
    return result


@dataclass(frozen=True)
class _Known:
    """The tags that input words take from the example that they equal, and the position of each span there."""

    example: int
    tags: Ints
    origins: Ints
    first: int = 0  # of these words, among all that equal the example

    @classmethod
    def of(cls, index: Index, match: Match, offsets: Sequence[tuple[int, int]]) -> "_Known":
        numbered = word_spans(offsets, [span._replace(label=str(i)) for i, span in enumerate(match.spans)])
        spans = [(start, end, match.spans[int(i)].label) for start, end, i in numbered]
        tags = np.array([index.tag_ids.get(tag, -1) for tag in tags_from_spans(spans, len(offsets), index.plain)])
        stored = index.example(match.example).word_spans
        origins = np.full(len(offsets), -1)
        for start, end, i in numbered:
            origins[start:end] = index.example_edges[match.example] + stored[int(i)][0]
        if index.plain:  # the input may split a stored word in several, and each part takes its tag
            tags = np.where(origins >= 0, index.tags[origins], -1)
        return cls(match.example, tags, origins)

    def part(self, start: int, end: int) -> "_Known":
        return replace(self, tags=self.tags[start:end], origins=self.origins[start:end], first=start)

    def windows_near(self, index: Index, word: int) -> Ints:
        """The example's windows at about the place of this word."""
        start, end = index.example_edges[self.example : self.example + 2]
        places = start, min(start + self.first + word, end - 1), end - 1
        first, window, last = (int(index.word_windows[place]) for place in places)
        return np.arange(max(window - 1, first), min(window + 1, last) + 1)

    def impose(self, index: Index, marginals: Floats) -> None:
        """Make `marginals` certain about every label that the example was checked for."""
        if not index.plain:
            is_open = ~np.array(index.checked_mask(index.example(self.example).checked_labels), dtype=bool)
            marginals[:, 1:] *= is_open.repeat(2)
            marginals[:, 0] = np.maximum(1 - marginals[:, 1:].sum(axis=1), 1e-30)
        tagged = np.flatnonzero(self.origins >= 0)
        marginals[tagged] = 0
        marginals[tagged, self.tags[tagged]] = 1


class _Sentence:
    """Tags the sentence that starts at the word `first` of `result`, and appends to its lists."""

    def __init__(
        self, request: Request, result: Result, first: int, windows: list[Query], known: _Known | None
    ) -> None:
        self.request, self.index, self.options = request, request.index, request.options
        self.result, self.first, self.windows, self.known = result, first, windows, known
        self.edges = np.cumsum([0, *(len(window.vectors) for window in windows)])
        self._latest: tuple[int, Copy] | None = None

    def _copy(self, window: int) -> Copy:
        """Only the latest is kept: those of a very long sentence would not fit in memory together."""
        if self._latest is None or self._latest[0] != window:
            vectors, neighbors, _ = self.windows[window]
            if self.known is not None:
                neighbors = np.union1d(neighbors, self.known.windows_near(self.index, self.edges[window]))
            self._latest = window, copy_from(self.index, vectors, neighbors, self.request.metric)
        return self._latest[1]

    def _marginals(self, window: int) -> Floats:
        ready = self.windows[window].marginals
        return self._copy(window).marginals if ready is None or self.known is not None else ready

    def tag(self) -> None:
        marginals = np.concatenate([self._marginals(window) for window in range(len(self.windows))])
        blank = [i for i, (a, b) in enumerate(self.result.offsets[self.first : self.first + len(marginals)]) if a == b]
        if blank and not self.index.plain:
            marginals[blank] = np.eye(1, marginals.shape[1])
        if self.known is not None:
            self.known.impose(self.index, marginals)
        tags = self._decode(marginals)
        if self.request.marginals:
            self.result.marginals.extend(marginals.tolist())
        marginals = soften(marginals, self.request.metric.softening)
        names = [self.index.tag_names[tag] for tag in tags]
        for start, end, label in spans_from_tags(names, "plain" if self.index.plain else "bio"):
            is_stored = self.known is not None and self.known.origins[start] >= 0
            ends_here = self.index.plain or is_stored  # whatever the next word is
            score = float(marginals[start, tags[start]]) if ends_here else span_score(marginals, tags, start, end)
            if score >= self.options.min_score:
                evidence = self._span_evidence(start, end, tags[start]) if self.request.explain else ()
                self.result.spans.append(Span(*self._quote(start, end), label, score, evidence))
            elif not self.index.plain:
                tags[start:end] = 0
        self.result.tags.extend(self.index.tag_names[tag] for tag in tags)
        self.result.scores.extend(marginals[np.arange(len(tags)), tags].tolist())
        if self.request.explain == "words":
            for window in range(len(self.windows)):
                self.result.word_evidence.extend(self._word_evidence(self._copy(window)))

    def _quote(self, start: int, end: int) -> tuple[int, int, str]:
        start, end = self.result.offsets[self.first + start][0], self.result.offsets[self.first + end - 1][1]
        return start, end, self.result.text[start:end]

    def _decode(self, marginals: Floats) -> Ints:
        grammar, cost = self.request.grammar, self.options.segment_cost
        if self.options.decode == "marginal":
            return best_tags(marginals, grammar)
        if self.known is None:
            return self._copy_pieces(marginals, cost)
        # No saving in segments may override a stored example, so its tags come first and then their sources.
        tags = best_tags(marginals, grammar)
        self._copy_pieces(np.eye(marginals.shape[1])[tags], 0.5 / len(tags))
        return tags

    def _copy_pieces(self, marginals: Floats, cost: float) -> Ints:
        grammar = self.request.grammar
        chosen = np.empty(len(marginals), dtype=np.int64)
        for window, (first, last) in enumerate(zip(self.edges, self.edges[1:].tolist(), strict=False)):
            copy = self._copy(window)
            tags, follows = self.index.tags[copy.positions], self.index.follows(copy.positions)
            before = chosen[first - 1] if first else grammar.start
            chosen[first:last], starts = cheapest_pieces(marginals[first:last], grammar, tags, follows, cost, before)
            for start, end in zip(starts, [*starts[1:], last - first], strict=True):
                piece, weights = chosen[first + start : first + end], copy.probabilities[start:end]
                column = piece_source(piece, tags, follows, weights)
                position = copy.positions[column]
                origin = self.index.evidence(position, position + len(piece), weights.diagonal(column).mean())
                names = tuple(self.index.tag_names[tag] for tag in piece)
                quote = self._quote(first + start, first + end)
                self.result.segments.append(Segment(*quote, int(self.first + first + start), names, origin))
        return chosen

    def _span_evidence(self, start: int, end: int, tag: Ints) -> tuple[Evidence, ...]:
        """The stored spans of the same label, weighted by the mean probability that the span's words copy from them."""
        if self.known is not None and self.known.origins[start] >= 0:
            return (self.index.span_evidence(self.known.origins[start], 1.0),)
        label = self.index.labels_of_tags(tag)
        label_tags = self.index.labels_of_tags(np.arange(len(self.index.tag_names))) == label
        positions, weights = [], []
        for window in range(np.searchsorted(self.edges, start, side="right") - 1, np.searchsorted(self.edges, end)):
            copy = self._copy(window)
            rows = slice(max(start - self.edges[window], 0), end - self.edges[window])
            columns = np.flatnonzero(self.index.word_labels[copy.positions] == label)
            shares = copy.probabilities[rows, columns].astype(np.float64)
            # What the label gained from unchecked O words goes to its spans, in proportion.
            gain = copy.marginals[rows, label_tags].sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-300)
            positions.append(copy.positions[columns])
            weights.append(gain @ shares / (end - start))
        return self.index.heaviest_spans(np.concatenate(positions), np.concatenate(weights), self.request.max_evidence)

    def _word_evidence(self, copy: Copy) -> Iterator[tuple[Evidence, ...]]:
        count = min(self.request.max_evidence, len(copy.positions))
        for row, columns in zip(copy.probabilities, np.argpartition(-copy.probabilities, count - 1), strict=True):
            heaviest = sorted(zip(-row[columns[:count]], copy.positions[columns[:count]], strict=True))
            yield tuple(self.index.evidence(position, position + 1, -weight) for weight, position in heaviest)


def span_score(marginals: Floats, tags: Ints, start: int, end: int) -> float:
    """The mean probability that the span's words have its label, times the probability that the next word ends it."""
    first = (tags[start] - 1) // 2 * 2 + 1
    ends = 1 - marginals[end, 2::2].sum() if end < len(tags) else 1
    return min(1.0, max(0.0, float(marginals[start:end, first : first + 2].sum() / (end - start) * ends)))


def piece_logits(index: Index, result: Result, owners: Sequence[int | None]) -> Tensor:
    """Logits [pieces, tags] whose softmax gives each piece the decoded tag and score of its word in `owners`."""
    size = len(index.tag_names)
    probabilities = np.empty((len(owners), size), dtype=np.float32)
    for piece, word in enumerate(owners):
        tag, score = (0, 1.0) if word is None else (index.tag_ids[result.tags[word]], result.scores[word])
        if not index.plain and tag % 2 and piece and owners[piece - 1] == word:
            tag += 1  # B-x on a word's first piece, I-x on the others
        score = min(max(score, 1.01 / size), 1 - 1e-7)
        probabilities[piece] = (1 - score) / max(1, size - 1)
        probabilities[piece, tag] = score
    return Tensor(np.log(probabilities))
