"""Dictionaries, as users write them → checked examples."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from .examples_neighbor_tagger import Example, Mark, cut_words
from .spans_neighbor_tagger import checked_marks, span_fields, without_overlaps
from .splitting_neighbor_tagger import Offsets, Splitter, graphemes, is_blank, join_words
from .tags_neighbor_tagger import OUTSIDE, SCHEMES, WordError, guess_scheme, spans_from_tags
from .values_neighbor_tagger import brief, check_choice, check_length, clean_label, lower_keys

logger = logging.getLogger("neighbor_tagger")

WORD_KEYS = ("tokens", "words")
TAG_KEYS = ("tags", "ner_tags", "ner", "labels", "label", "upos", "pos_tags")
SPAN_KEYS = ("spans", "entities", "label", "labels")


@dataclass(frozen=True)
class Row:
    """A user's dictionary, with where it stands: in messages, and as the example's default source."""

    fields: Mapping[str, Any]
    place: str
    source: str | None = None
    word_places: Sequence[str] = ()


@dataclass(frozen=True)
class RowOptions:
    """Choices that the rows themselves may leave open. See `read_examples`."""

    scheme: str | None = None
    tag_column: str | None = None
    tag_names: Sequence[str] | None = None
    keep_longest: bool = False

    def __post_init__(self) -> None:
        if self.scheme is not None:
            check_choice("scheme", self.scheme, SCHEMES)


def rows_of(items: Iterable[Any]) -> list[Row | Example]:
    """Number the dictionaries among `items`. A `datasets.Dataset` gives the names of its `ClassLabel`s."""
    names = {
        key: feature.feature.names
        for key, feature in (getattr(items, "features", None) or {}).items()
        if hasattr(getattr(feature, "feature", None), "names")
    }
    rows: list[Row | Example] = []
    for number, item in enumerate(items, start=1):
        if isinstance(item, Example):
            _check_example(item, number)
            rows.append(item)
            continue
        item = item.to_dict() if hasattr(item, "word_evidence") else item  # a result of `tag`
        if not isinstance(item, Mapping):
            raise ValueError(
                f"Example {number} is of type {type(item).__name__}. An example is a dictionary, such as "
                '{"tokens": ["Great", "ramen"], "tags": ["O", "B-dish"]}; '
                "read_examples reads files and [text](label) lines."
            )
        named = {key: [names[key][i] if i >= 0 else None for i in item[key] or ()] for key in names}
        rows.append(Row({**item, **named}, f"Example {number}"))
    return rows


def _check_example(example: Example, number: int) -> None:
    """An `Example` is a dataclass, so its maker may have put anything in it."""
    edges = [0, *(edge for word in example.offsets for edge in word), len(example.text)]
    covered = [Mark(example.offsets[a][0], example.offsets[b - 1][1], label) for a, b, label in example.word_spans]
    if (
        not example.offsets
        or edges != sorted(edges)
        or covered != list(example.spans)
        or any(label != clean_label(label) for label in example.labels)
        or (example.plain and len(covered) != len(example.offsets))
    ):
        raise ValueError(
            f"Example {number}: its spans must be in order, apart, on whole words, and have trimmed labels. "
            "Give it as a dictionary with 'text' and 'spans' to have them fitted to the words."
        )


def examples_from_rows(rows: Sequence[Row | Example], options: RowOptions, plain: bool | None = None) -> list[Example]:
    """Check every row and make it an example. One scheme is guessed for all, given whether they join `plain` ones."""
    parsed: list[_Parsed | Example] = []
    for row in rows:
        try:
            parsed.append(row if isinstance(row, Example) else _Parsed(row, options))
        except ValueError as error:
            raise _placed(row, error) from None
    scheme = options.scheme or guess_scheme(
        tag for item in parsed if isinstance(item, _Parsed) and not item.scheme for tag in item.tags or ()
    )
    if scheme == "io" and plain:  # O is one of the plain tags
        scheme = "plain"
    examples = []
    for item in parsed:
        try:
            examples.append(item if isinstance(item, Example) else item.example(item.scheme or scheme))
        except ValueError as error:
            raise _placed(item.row, error) from None  # type: ignore[union-attr]
    return examples


def _placed(row: Any, error: ValueError) -> ValueError:
    if isinstance(error, WordError):
        place = row.word_places[error.word] if row.word_places else f"{row.place}, word {error.word + 1}"
        return ValueError(f"{place}: {str(error).rstrip('.')}.")
    return ValueError(f"{row.place}: {str(error).rstrip('.')}.")


def find_words(text: str, words: Sequence[str]) -> list[Offsets] | None:
    """Where `words` stand in `text`, if they are all that it holds."""
    offsets, at = [], 0
    for word in words:
        start = text.find(word, at)
        if start < 0 or not is_blank(graphemes(text[at:start])[0]):
            return None
        at = start + len(word)
        offsets.append((start, at))
    return offsets if is_blank(graphemes(text[at:])[0]) else None


def _as_list(name: str, value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name!r} must be a list, not {brief(value)}")
    return list(value)


class _Parsed:
    """A row whose fields have the right types, waiting for the scheme."""

    def __init__(self, row: Row, options: RowOptions) -> None:
        self.row, self.options = row, options
        self.fields = fields = lower_keys(row.fields)
        self.scheme = RowOptions(fields.get("scheme")).scheme
        self.text = fields.get("text")
        if not isinstance(self.text, str | None):
            raise ValueError(f"'text' must be a string, not {brief(self.text)}")
        check_length(self.text or "")
        self.words = self._words()
        self.tags = self._tags() if self.words is not None else None
        span_keys = [key for key in SPAN_KEYS if key in fields and (self.tags is None or key not in TAG_KEYS)]
        self.spans = _as_list(span_keys[0], fields[span_keys[0]]) if span_keys else None
        if self.tags is None and (self.spans is None or self.text is None):
            raise ValueError(
                "an example needs 'tokens' and 'tags', or 'text' and 'spans' (an empty list if nothing is marked), "
                f"but this has {', '.join(map(brief, list(fields)[:10])) or 'no fields'}"
            )

    def _words(self) -> list[str] | None:
        key = next((key for key in WORD_KEYS if key in self.fields), None)
        if key is None:
            return None
        words = [w.get("text") if isinstance(w, Mapping) else w for w in _as_list(key, self.fields[key])]
        for number, word in enumerate(words, start=1):
            if not isinstance(word, str):
                raise ValueError(f"word {number} is {brief(word)}, not a string")
        return [str(word).strip() for word in words]

    def _tags(self) -> list[str] | None:
        chosen = self.options.tag_column
        key = next((key for key in ([chosen.strip().lower()] if chosen else TAG_KEYS) if key in self.fields), None)
        if key is None:
            if chosen:
                raise ValueError(f"there is no field {chosen!r}; the fields are {', '.join(self.fields)}")
            return None
        tags = _as_list(key, self.fields[key])
        if key in SPAN_KEYS and self.text is not None and all(isinstance(t, list | tuple | Mapping) for t in tags):
            return None
        assert self.words is not None
        if len(tags) != len(self.words):
            raise ValueError(f"there are {len(self.words)} words and {len(tags)} tags; give one tag per word")
        names = self.options.tag_names
        is_number = [isinstance(tag, Integral) or (isinstance(tag, str) and tag.strip().isdecimal()) for tag in tags]
        if names is not None and all(is_number):
            if unnamed := [tag for tag in tags if not 0 <= int(tag) < len(names)]:
                raise ValueError(f"the tag {unnamed[0]} has no name: {len(names)} names were given, counting from 0")
            tags = [names[int(tag)] for tag in tags]
        elif tags and all(is_number) and not (isinstance(tags[0], str) and (self.scheme or self.options.scheme)):
            raise ValueError(
                "the tags are numbers. Give their names in order, with --tag-names O,B-person,I-person "
                "(in Python: read_examples(..., tag_names=[...]))"
            )
        for word, tag in zip(self.words, tags, strict=True):
            if not isinstance(tag, str) or not tag.strip():
                raise ValueError(f"the word {brief(word)} has {brief(tag)} for a tag")
        return [tag.strip() for tag in tags]

    def example(self, scheme: str) -> Example:
        text, offsets, spans = self._from_spans() if self.tags is None else self._from_tags(scheme)
        if not offsets:
            raise ValueError("the text is empty")
        fields = self.fields
        own_id = fields.get("id") if isinstance(fields.get("id"), str) or self.row.source is None else None
        document = next((fields[key] for key in ("document", "doc_id", "document_id") if key in fields), None)
        source = fields.get("source", fields.get("doc_id", fields.get("document_id", own_id)))
        if "is_split" in fields:  # written by `to_dict`, where the id is ours
            source = fields.get("source")
        elif not isinstance(source, str | Integral):
            source = self.row.source
        checked = fields.get("checked_labels")
        return Example(
            text=text,
            offsets=offsets,
            spans=tuple(spans),
            plain=self.tags is not None and scheme == "plain",
            is_split=bool(fields.get("is_split", self.tags is not None and text == " ".join(self.words or ()))),
            source=None if source is None else str(source),
            document=None if document is None else str(document),
            checked_labels=None
            if checked is None
            else frozenset(map(clean_label, _as_list("checked_labels", checked))),
        )

    def _from_tags(self, scheme: str) -> tuple[str, tuple[Offsets, ...], list[Mark]]:
        assert self.words is not None and self.tags is not None
        for number, (word, tag) in enumerate(zip(self.words, self.tags, strict=True), start=1):
            if not word and tag != OUTSIDE and not tag.startswith("I-"):
                raise ValueError(f"word {number} is empty, but has the tag {brief(tag)}")
        tags = [tag for word, tag in zip(self.words, self.tags, strict=True) if word]
        self.words = [word for word in self.words if word]
        found = None if self.text is None else find_words(self.text, self.words)
        text, offsets = join_words(self.words) if self.text is None or found is None else (self.text, found)
        check_length(text)
        spans = [
            Mark(offsets[first][0], offsets[stop - 1][1], clean_label(label))
            for first, stop, label in spans_from_tags(tags, scheme)
        ]
        if self.spans and self.text is not None and found is None:
            raise ValueError(
                "'tokens' do not spell out 'text'. Delete either 'tokens' and 'tags', or 'text' and 'spans'"
            )
        has_both = self.spans is not None and found is not None and scheme != "plain"
        if (
            has_both
            and [span_fields(span)[:3] for span in self.spans or ()] != spans
            and (differing := set(spans) ^ set(self._marks(text)))
        ):
            start, end, label = min(differing)
            raise ValueError(
                f"'tags' and 'spans' disagree about {brief(text[start:end])} ({label}). "
                "Delete the field that is out of date"
            )
        return text, tuple(offsets), spans

    def _from_spans(self) -> tuple[str, tuple[Offsets, ...], list[Mark]]:
        assert self.text is not None
        spans = self._marks(self.text)
        offsets = cut_words(self.text, Splitter().words(self.text), spans)
        return self.text, offsets, spans

    def _marks(self, text: str) -> list[Mark]:
        marks = checked_marks(text, self.spans or (), from_file=self.row.source is not None)
        kept = without_overlaps(text, marks, self.options.keep_longest)
        if len(kept) < len(marks):
            logger.warning("%s: left out %d overlapping span(s).", self.row.place, len(marks) - len(kept))
        return kept
