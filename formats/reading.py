"""`read_examples`: any file of labelled text → examples."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..editing_neighbor_tagger import labels_of, listed, unify_case
from ..examples_neighbor_tagger import Example
from ..rows_neighbor_tagger import Row, examples_from_rows, rows_of
from .columns import column_rows, conllu_rows, is_conllu
from .exports import json_rows
from .files import (
    MAX_EXAMPLE_FILE_BYTES,
    check_file,
    display_name,
    json_values,
    parquet_rows,
    read_lines,
    starts_as_json,
)
from .inline import has_markup, inline_rows
from .options import Reading, ReadOptions
from .tables import table_rows, word_header

logger = logging.getLogger("neighbor_tagger")

SUFFIXES = {
    ".conllu": "conllu",
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".md": "inline",
    ".parquet": "parquet",
}
_UNREADABLE = (".xlsx", ".xls", ".ods", ".docx", ".pdf", ".zip", ".gz")


def read_examples(
    source: str | os.PathLike[str] | Iterable[Any],
    *,
    format: str | None = None,
    encoding: str | None = None,
    tag_column: str | int | None = None,
    tag_names: Sequence[str] | None = None,
    scheme: str | None = None,
    keep_longest: bool = False,
    annotation: str | None = None,
    keep_unmarked: bool = False,
    case_sensitive: bool = False,
) -> list[Example]:
    """Read a file, a `datasets.Dataset` or a list of dictionaries or of `[text](label)` lines.

    What was taken and left is logged.

    Args:
        format: "columns", "conllu", "csv", "inline", "json" or "parquet". By default the name and content decide.
        encoding: The file's text encoding, if not UTF-8.
        tag_column: The column or field with the tags: its name, or its number counting from 1.
        tag_names: The names of tags that are given as numbers, starting with that of 0.
        scheme: "bio" (with IOB1, BIOES and BILOU), "io", or "plain" for one tag per word. By default the tags decide.
        keep_longest: Of overlapping spans keep the longest, and do not stop.
        annotation: Which of a text's disagreeing annotations to take: "first", "last" or "majority".
        keep_unmarked: Take texts in which an export marks nothing as all O. They may be unfinished.
        case_sensitive: Keep labels that differ only in case apart.
    """
    column = None if tag_column is None else str(tag_column)
    options = ReadOptions(scheme, column, tag_names, keep_longest, format, encoding, annotation, keep_unmarked)
    rows: Sequence[Row | Example]
    if isinstance(source, str | os.PathLike):
        reading = Reading(display_name(os.fspath(source)).replace(os.sep, "/"), options)
        rows, options = _file_rows(os.fspath(source), reading)
    else:
        reading = Reading("the data set", options)
        items = source if hasattr(source, "features") else list(source)
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            rows = [replace(row, source=None) for row in inline_rows(items, reading)]
        else:
            rows = rows_of(items)
    examples = examples_from_rows(rows, options)
    left = "; ".join(f"{count:,} {reason}" for reason, count in reading.left.items())
    if not examples:
        raise ValueError(f"{reading.name} holds no example." + (f" Left out: {left}." if left else ""))
    notes: list[tuple[int, str]] = []
    examples = examples if case_sensitive else list(unify_case(examples, set(), notes))
    kind = "plain tags" if examples[0].plain else f"{sum(len(example.spans) for example in examples):,} spans"
    details = "; ".join([f"{kind}: {listed(labels_of(examples))}", *reading.took])
    logger.info("Read %s example(s) from %s (%s).", f"{len(examples):,}", reading.name, details)
    if left:
        logger.warning("Left out of %s: %s.", reading.name, left)
    for level, note in notes:
        logger.log(level, note)
    return examples


def check_readable(path: str) -> None:
    """Refuse a file that is missing, or of a kind that is not text."""
    check_file(path)
    if (suffix := Path(path).suffix.lower()) in _UNREADABLE:
        raise ValueError(f"{path} is a {suffix} file, which cannot be read. Save or unpack it as CSV or plain text.")


def _file_rows(path: str, reading: Reading) -> tuple[list[Row], ReadOptions]:
    check_readable(path)
    options = reading.options
    if os.path.isfile(path) and os.path.getsize(path) > MAX_EXAMPLE_FILE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_EXAMPLE_FILE_BYTES:,} bytes, the limit. Split it.")
    format = options.format or SUFFIXES.get(Path(path).suffix.lower())
    if format == "parquet":
        values = ((row, f"{path}, row {i}", f"{reading.name}:{i}") for i, row in enumerate(parquet_rows(path), start=1))
        return list(json_rows(values, reading)), options
    lines = list(read_lines(path, options.encoding))
    format = format or _guess_format(lines, options)
    if format == "json":
        return list(json_rows(json_values(lines, reading.name), reading)), options
    reader: Any = {"columns": column_rows, "conllu": conllu_rows, "csv": table_rows, "inline": inline_rows}[format]
    return list(reader(lines, reading)), replace(options, tag_column=None)  # the reader has chosen the column


def _guess_format(lines: Sequence[str], options: ReadOptions) -> str:
    if starts_as_json(iter(lines))[0]:
        return "json"
    if is_conllu(lines):
        return "conllu"
    if word_header(lines, None if (options.tag_column or "0").lstrip("-").isdecimal() else options.tag_column):
        return "csv"
    return "inline" if has_markup(lines) else "columns"
