"""Texts to tag, streamed from files with the other fields of their rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..rows_neighbor_tagger import WORD_KEYS, find_words
from ..values_neighbor_tagger import MAX_TEXT_LENGTH, brief, check_length
from .columns import column_rows, conllu_rows
from .files import STANDARD_INPUT, display_name, json_values, parquet_rows, read_lines, starts_as_json
from .options import Reading, ReadOptions
from .reading import SUFFIXES
from .tables import find_column, text_records

_SUFFIXES = {**SUFFIXES, ".md": "text", ".tsv": "csv", ".conll": "columns", ".iob": "columns", ".iob2": "columns"}


@dataclass(frozen=True)
class Text:
    """An input for `tag`, and the fields that go out with its result."""

    item: str | dict[str, Any]
    fields: dict[str, Any]

    @property
    def size(self) -> int:
        """About how many characters it has."""
        return 1 + (len(self.item) if isinstance(self.item, str) else 6 * len(self.item["tokens"]))


def read_texts(
    path: str,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    by_line: bool = False,
) -> Iterator[Text]:
    """The inputs in a file. Plain text is one document, or one per line if `by_line`."""
    name = display_name(path)
    format = format or _SUFFIXES.get(Path(path).suffix.lower())
    if format == "parquet":
        for number, row in enumerate(parquet_rows(path), start=1):
            yield _from_row(row, text_column, f"{name}, row {number}")
        return
    lines = read_lines(path, encoding)
    if format is None:
        is_json, lines = (False, lines) if by_line else starts_as_json(lines)
        format = "json" if is_json else "csv" if text_column else "text"
    if format == "json":
        for value, place, _ in json_values(lines, name):
            yield _from_row({"text": value} if isinstance(value, str) else value, text_column, place)
    elif format == "csv":
        for number, (row, column) in enumerate(text_records(lines, name, text_column), start=1):
            yield _from_row(row, column, f"{name}, row {number}")
    elif format == "text":
        yield from _plain_texts(lines, path, by_line)
    else:
        reader = column_rows if format == "columns" else conllu_rows
        for sentence in reader(list(lines), Reading(name, ReadOptions()), tagged=False):
            yield Text({"tokens": sentence.fields["tokens"]}, {"source": sentence.source})


def _checked(text: str, place: str) -> str:
    try:
        check_length(text)
    except ValueError as error:
        raise ValueError(f"{place}: {error}.") from None
    return text


def _plain_texts(lines: Iterator[str], path: str, by_line: bool) -> Iterator[Text]:
    name = display_name(path)
    if by_line:
        for number, line in enumerate(lines, start=1):
            fields = {} if path == STANDARD_INPUT else {"source": f"{name}:{number}"}
            yield Text(_checked(line.rstrip("\r\n"), f"{name}, line {number}"), fields)
        return
    parts, length = [], 0
    for line in lines:
        parts.append(line)
        if (length := length + len(line)) > MAX_TEXT_LENGTH:
            raise ValueError(
                f"{name} has more than {MAX_TEXT_LENGTH:,} characters, the limit of one text. Pass --lines."
            )
    yield Text("".join(parts), {} if path == STANDARD_INPUT else {"source": name})


def _from_task(task: dict[str, Any], text_column: str | None, place: str) -> Text:
    """Of Label Studio. Its "data" goes out under another name, so that the output does not read back as a task."""
    strings = [key for key, value in task["data"].items() if isinstance(value, str)]
    item = _from_row(task["data"], text_column or (strings[0] if len(strings) == 1 else None), place).item
    return Text(item, {"input_data" if key == "data" else key: value for key, value in task.items()})


def _from_row(row: Any, text_column: str | None, place: str) -> Text:
    if not isinstance(row, dict):
        raise ValueError(f"{place}: a row is a JSON object with 'text' or 'tokens', not {brief(row)}.")
    keys = list(row)
    at_text = find_column(keys, [text_column or "text"])
    at_words = None if text_column else find_column(keys, WORD_KEYS)
    if at_text is None and at_words is None:
        if isinstance(row.get("data"), dict):
            return _from_task(row, text_column, place)
        raise ValueError(
            f"{place}: there is no field {text_column or 'text'!r}, only {', '.join(map(brief, keys[:20])) or 'none'}. "
            "Choose one with --text-column."
        )
    text, words = (None if at is None else row[keys[at]] for at in (at_text, at_words))
    if isinstance(text, list) and words is None:
        text, words = None, text
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        if words is not None and at_text is None:
            raise ValueError(f"{place}: the words must be a list of strings, not {brief(words)}.")
        words = at_words = None
    if not isinstance(text, str | None):
        raise ValueError(f"{place}: the text must be a string, not {brief(text)}.")
    if text and words is not None and find_words(text, words) is None:  # some other list of words
        words = at_words = None
    _checked(text or " ".join(words or ()), place)
    used = {keys[at] for at in (at_text, at_words) if at is not None} & {"text", "tokens"}
    fields = {key: value for key, value in row.items() if key not in used}
    return Text(text or "" if words is None else {"text": text, "tokens": words}, fields)
