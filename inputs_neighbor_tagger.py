"""What a caller asks to have tagged → words and sentences, each matched with the stored example that it equals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import regex

from .examples_neighbor_tagger import Example, Mark, cut_words, trim, word_spans
from .memory_neighbor_tagger import Memory
from .rows_neighbor_tagger import WORD_KEYS, find_words
from .shards_neighbor_tagger import letters_key
from .splitting_neighbor_tagger import UNSPACED, Offsets, Splitter, join_words, sentences
from .values_neighbor_tagger import brief, check_length, lower_keys

_HABITS_FROM = 20_000  # examples, the first by id
_TOKEN = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]+|\S")

Given = tuple[str, list[str] | None, list[Offsets]]


@dataclass(frozen=True)
class Match:
    """Part of an input that equals the stored example with the index `example`.

    Attributes:
        spans: The example's spans, in the input's characters.
    """

    example: int
    offsets: tuple[Offsets, ...]
    spans: tuple[Mark, ...]


@dataclass(frozen=True)
class Passage:
    """Consecutive sentences of an input, as ranges of its words, and the example that they equal, if any."""

    sentences: list[Offsets]
    match: Match | None


@dataclass(frozen=True)
class Input:
    text: str
    words: list[str]
    offsets: list[Offsets]
    passages: list[Passage]


def example_sentences(example: Example) -> list[Offsets]:
    """The sentences of an example, as ranges of words. No span crosses from one to the next."""
    if example.is_split:
        return [(0, len(example.offsets))]
    return sentences(example.text, example.offsets, (span[:2] for span in example.word_spans))


def given_inputs(items: Iterable[Any]) -> list[Given]:
    """Check each input, before any is tagged."""
    if not isinstance(items, Iterable) or isinstance(items, bytes):
        raise ValueError(f"tag takes a string or a list of inputs, not {brief(items)}.")
    given = []
    for number, item in enumerate(items, start=1):
        try:
            given.append(given_words(item))
        except ValueError as error:
            raise ValueError(f"Input {number}: {error}.") from None
    return given


def given_words(item: Any) -> Given:
    """The text of a string, a list of words, a row or an example; and its words and their offsets, if it gives them."""
    text, words = None, item
    if isinstance(item, str):
        text, words = item, None
    elif isinstance(item, Example):
        return (item.text, item.words, list(item.offsets)) if item.is_split or item.plain else (item.text, None, [])
    elif isinstance(item, Mapping):
        fields = lower_keys(item)
        text, words = fields.get("text"), next((fields[key] for key in WORD_KEYS if key in fields), None)
    words = words.tolist() if hasattr(words, "tolist") else words
    if words is None and isinstance(text, str):
        check_length(text)
        return text, None, []
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise ValueError(f"an input is a string, a list of words, or a row with 'text' or 'tokens', not {brief(item)}")
    offsets = find_words(text, words) if isinstance(text, str) else None
    if offsets is None and text:
        raise ValueError(
            f"its words {brief(list(words))} are not those of its text {brief(text)}. Give only one of them"
        )
    if text is None or offsets is None:
        text, offsets = join_words(words)
    check_length(text)
    return text, list(words), [trim(text, start, end) for start, end in offsets]


class InputSplitter:
    """Splits inputs the way that the memory's examples are split, and finds those examples in them."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        letters = memory.column("letters").view(np.uint64)[memory.order]
        self._numbers = np.argsort(letters)
        self._letters = letters[self._numbers]

    @cached_property
    def _splitter(self) -> Splitter:
        examples = islice(self.memory.examples(), _HABITS_FROM)
        return Splitter.learn((e.text, e.offsets, [span[:2] for span in e.spans]) for e in examples)

    def split(self, text: str, words: list[str] | None, offsets: list[Offsets], lookup: bool = True) -> Input:
        """Takes what `given_words` returns. Given words are one sentence, and stay as they are."""
        match = self._match(text, 0, len(text)) if lookup else None
        if words is not None:
            return Input(text, words, offsets, [Passage([(0, len(words))], match)] if words else [])
        parts: list[tuple[tuple[Offsets, ...], Match | None]] = []
        if match is not None:
            parts.append((match.offsets, match))
        else:
            offsets = self._splitter.words(text)
            for start, end in sentences(text, offsets):
                match = self._match(text, offsets[start][0], offsets[end - 1][1]) if lookup else None
                parts.append((match.offsets if match else tuple(offsets[start:end]), match))
        offsets, passages = [], []
        for part, match in parts:
            ranges = [(0, len(part))]
            if match is not None and not self.memory.example(match.example).is_split:
                ranges = sentences(text, part, (span[:2] for span in word_spans(part, match.spans)))
            passages.append(Passage([(len(offsets) + a, len(offsets) + b) for a, b in ranges], match))
            offsets += part
        return Input(text, [text[start:end] for start, end in offsets], offsets, passages)

    def stored(self, text: str) -> Example | None:
        """The example that `text` equals, if any."""
        match = self._match(text, 0, len(text))
        return None if match is None else self.memory.example(match.example)

    def _match(self, text: str, start: int, end: int) -> Match | None:
        """The example that equals `text[start:end]`, but for spaces that join or part no two words."""
        part = text[start:end]
        key = letters_key(part)
        numbers = self._numbers[self._letters.searchsorted(key) : self._letters.searchsorted(key, "right")].tolist()
        for number in sorted(numbers, key=lambda number: (self.memory.example(number).text != part, number)):
            example = self.memory.example(number)
            if _tokens(example.text) == _tokens(part):
                theirs, ours = ([i for i, c in enumerate(t) if not c.isspace()] for t in (example.text, part))
                moved = {at: start + here for at, here in zip(theirs, ours, strict=True)}
                spans = tuple(Mark(moved[a], moved[b - 1] + 1, label) for a, b, label in example.spans)
                offsets = [(moved[a], moved[b - 1] + 1) for a, b in example.offsets]
                return Match(number, cut_words(text, offsets, spans), spans)
        return None


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.replace(" n't", "n't").replace(" n’t", "n’t"))
