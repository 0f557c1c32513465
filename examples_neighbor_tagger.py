"""An example: a text, its words, and their labels."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from .splitting_neighbor_tagger import Offsets
from .tags_neighbor_tagger import WordSpan, tags_from_spans

_START, _END = itemgetter(0), itemgetter(1)


class Mark(NamedTuple):
    """A labelled stretch of an example's text, in characters."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Example:
    """A labelled text. Get one from `read_examples` or `list_examples`.

    Attributes:
        text: The text, word for word.
        offsets: Where each word stands in `text`.
        spans: The labelled stretches, in order. Each covers whole words.
        plain: Whether every word has a tag of its own, such as a part of speech, and is one span.
        is_split: Whether the words were given. Such an example is one sentence.
        source: The file and line that it came from, or the user's id for it.
        document: What groups it with the other sentences of its document, if anything.
        checked_labels: The labels that someone looked for in it. None until it is added to a memory.
    """

    text: str
    offsets: tuple[Offsets, ...]
    spans: tuple[Mark, ...]
    plain: bool = False
    is_split: bool = False
    source: str | None = None
    document: str | None = None
    checked_labels: frozenset[str] | None = None

    @cached_property
    def id(self) -> str:
        """An id that depends on the text alone."""
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:16]

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.offsets]

    @property
    def tags(self) -> list[str]:
        """One tag per word: BIO, unless the example is `plain`."""
        return tags_from_spans(self.word_spans, len(self.offsets), self.plain)

    @property
    def labels(self) -> set[str]:
        return {span.label for span in self.spans}

    @property
    def word_spans(self) -> list[WordSpan]:
        return word_spans(self.offsets, self.spans)

    def to_dict(self) -> dict[str, Any]:
        """A JSON Lines row that reads back as this example."""
        row = {
            "id": self.id,
            "text": self.text,
            "tokens": self.words,
            "tags": self.tags,
            "spans": [{**span._asdict(), "text": self.text[span.start : span.end]} for span in self.spans],
            "scheme": "plain" if self.plain else "bio",
            "is_split": self.is_split,
            "source": self.source,
        }
        if self.document is not None:
            row["document"] = self.document
        if self.checked_labels is not None:
            row["checked_labels"] = sorted(self.checked_labels)
        return row


def word_spans(offsets: Sequence[Offsets], spans: Sequence[Mark]) -> list[WordSpan]:
    """The words that each span touches. A word that two spans touch goes to the first."""
    found: list[WordSpan] = []
    for start, end, label in spans:
        first = max(bisect_right(offsets, start, key=_END), found[-1][1] if found else 0)
        if first < (stop := bisect_left(offsets, end, key=_START)):
            found.append((first, stop, label))
    return found


def cut_words(text: str, offsets: Iterable[Offsets], spans: Iterable[Mark]) -> tuple[Offsets, ...]:
    """Cut each word in which a span starts or ends."""
    points = sorted({point for span in spans for point in span[:2]})
    words = []
    for start, end in offsets:
        inner = points[bisect_right(points, start) : bisect_left(points, end)]
        words += [trim(text, a, b) for a, b in pairwise([start, *inner, end])] if inner else [(start, end)]
    return tuple((start, end) for start, end in words if start < end)


def trim(text: str, start: int, end: int) -> Offsets:
    """The same stretch of `text` without the spaces at its ends."""
    kept = text[start:end].lstrip()
    return end - len(kept), end - len(kept) + len(kept.rstrip())
