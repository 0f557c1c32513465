"""Character spans, as users and annotation tools give them → checked marks."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any
from unicodedata import normalize

from .examples_neighbor_tagger import Mark, trim
from .splitting_neighbor_tagger import Splitter, graphemes, is_blank
from .values_neighbor_tagger import brief, clean_label, lower_keys

_GivenSpan = tuple[int, int, Any, str | None]  # start, end, label, the quoted text

_composed = partial(normalize, "NFC")
# What offsets count when a browser made them, or when the text's accents were taken apart after it was labelled.
_OTHER_UNITS: dict[str, Callable[[str], int]] = {
    "UTF-16 units, in which an emoji is two": lambda part: len(part.encode("utf-16-le", "surrogatepass")) // 2,
    "a letter and its accent as one, and this text has them apart": lambda part: len(_composed(part)),
}


def checked_marks(text: str, spans: Sequence[Any], from_file: bool) -> list[Mark]:
    """`spans` in order, in characters, without spaces at their ends and without cutting a grapheme."""
    given = _in_characters(text, [span_fields(span) for span in spans], from_file)
    bases, edges = graphemes(text)
    marks = set()
    for start, end, label, _ in given:
        if not 0 <= start < end <= len(text):
            raise ValueError(
                f"the span {brief(label)} has start {start} and end {end} in a text of {len(text)} characters"
            )
        first, stop = bisect_right(edges, start) - 1, bisect_left(edges, end)
        while first < stop and is_blank(bases[first]):
            first += 1
        while first < stop and is_blank(bases[stop - 1]):
            stop -= 1
        if first == stop:
            raise ValueError(f"the span {brief(label)} from {start} to {end} holds only spaces")
        marks.add(Mark(*trim(text, edges[first], edges[stop]), clean_label(label)))
    return sorted(marks)


def without_overlaps(text: str, marks: list[Mark], keep_longest: bool) -> list[Mark]:
    clash = next(((a, b) for a, b in pairwise(marks) if b.start < a.end), None)
    if clash is None:
        return marks
    both = " and ".join(f"{brief(text[start:end])} ({label}, {start} to {end})" for start, end, label in clash)
    if not keep_longest:
        raise ValueError(
            f"the spans {both} overlap, and a word has one tag. "
            "Remove one, or pass --keep-longest (in Python: read_examples(..., keep_longest=True))"
        )
    taken = bytearray(len(text))
    kept = []
    for mark in sorted(marks, key=lambda mark: (mark.start - mark.end, mark)):
        if taken.find(1, mark.start, mark.end) < 0:
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            kept.append(mark)
    return sorted(kept)


def span_fields(span: Any) -> _GivenSpan:
    quote = None
    if hasattr(span, "label"):
        start, end, label = span.start, span.end, span.label
    elif isinstance(span, Mapping):
        fields = lower_keys(span)
        start, end = fields.get("start", fields.get("start_offset")), fields.get("end", fields.get("end_offset"))
        label = next((fields[key] for key in ("label", "labels", "entity_group", "type") if key in fields), None)
        quote = fields.get("text") if isinstance(fields.get("text"), str) else None
    elif isinstance(span, list | tuple) and len(span) == 3:
        start, end, label = span
    else:
        raise ValueError(f'a span looks like {{"start": 8, "end": 11, "label": "dish"}}, not {brief(span)}')
    if isinstance(label, list) and len(label) == 1:
        [label] = label
    return _offset(start, span), _offset(end, span), label, quote


def _offset(value: Any, span: Any) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20:
        return int(value)
    if isinstance(value, bool) or not (
        isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    ):
        raise ValueError(f"the span {brief(span)} needs whole numbers for its start and end")
    return int(value)


def _in_characters(text: str, spans: list[_GivenSpan], from_file: bool) -> list[_GivenSpan]:
    """Check offsets against the text that they quote, and convert them if they count something else than characters."""

    def misquoted(candidates: list[_GivenSpan]) -> list[_GivenSpan]:
        return [
            s
            for s in candidates
            if s[3] is not None and _composed(s[3]).split() != _composed(text[s[0] : s[1]]).split()
        ]

    def fit_words(candidates: list[_GivenSpan]) -> bool:
        words = Splitter().words(text)
        return {s[0] for s in candidates} <= {w[0] for w in words} and {s[1] for s in candidates} <= {
            w[1] for w in words
        }

    wrong = misquoted(spans)
    if not wrong and (not from_file or text.isascii() or all(span[3] is not None for span in spans)):
        return spans
    edges = graphemes(text)[1]
    for units, length in _OTHER_UNITS.items():
        counted = accumulate((length(text[a:b]) for a, b in pairwise(edges)), initial=0)
        moved = dict(zip(counted, edges, strict=True))
        converted = [(moved.get(start, -1), moved.get(end, -1), label, quote) for start, end, label, quote in spans]
        if wrong and not misquoted(converted):
            return converted
        if not wrong and converted != spans and fit_words(converted) and not fit_words(spans):
            raise ValueError(
                f"the offsets seem to count {units}. Count the text's own characters, "
                "or give each span its 'text' so that the offsets can be checked"
            )
    if not wrong:
        return spans
    start, end, _, quote = wrong[0]
    raise ValueError(
        f"the span from {start} to {end} quotes {brief(quote)}, but the text has {brief(text[start:end])} there"
    )
