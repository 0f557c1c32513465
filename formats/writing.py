"""Examples and results → JSON Lines, columns and CSV."""

import csv
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..display_neighbor_tagger import STYLE, Colours, result_html
from ..examples_neighbor_tagger import Example
from ..results_neighbor_tagger import Result
from ..values_neighbor_tagger import check_choice
from .columns import EXAMPLE_COMMENT, split_line

EXAMPLE_FORMATS = ("jsonl", "conll")
Tagged = tuple[dict[str, Any], Result]  # an input row's other fields, and its result

_RESULT_KEYS = ("text", "tokens", "tags", "spans", "segments", "word_evidence")
_SPAN_COLUMNS = ("span", "label", "start", "end", "score")
_EVIDENCE_COLUMNS = ("evidence", "evidence_source")
_PAGE_HEAD = """<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Tagged text</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>body { max-width: 960px; margin: 24px auto; padding: 0 16px; background: #f4f5f8 }</style>"""
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")


@contextmanager
def open_output(path: str | os.PathLike[str] | None) -> Iterator[TextIO]:
    """Standard output, or a file that takes the place of `path` only once it is complete."""
    style: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if path is None or os.fspath(path) == "-":
        sys.stdout.reconfigure(**style)  # type: ignore[union-attr]
        yield sys.stdout
        return
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise FileNotFoundError(f"{path} cannot be written: it must be a file in a folder that exists.")
    if target.exists() and not target.is_file():  # a device or a pipe
        with target.open("w", **style) as file:
            yield file
        return
    target = target.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", **style) as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def json_line(value: object) -> str:
    """One line, also for readers that break lines at Unicode's other separators."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    if "NaN" in line or "Infinity" in line:  # a table can hold them, and JSON cannot
        line = json.dumps(json.loads(line, parse_constant=lambda _: None), ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match.group()):04x}", line) + "\n"


def write_examples(examples: Iterable[Example], path: str | os.PathLike[str] | None, format: str | None = None) -> None:
    """Write examples so that `read_examples` gives them back whole. `format` is "jsonl" or "conll" (columns)."""
    suffix = Path(path or "").suffix.lower()
    format = format or ("conll" if suffix in (".conll", ".txt", ".tsv", ".iob", ".iob2") else "jsonl")
    check_choice("format", format, EXAMPLE_FORMATS)
    if suffix in (".csv", ".conllu", ".md", ".parquet") or (format == "conll" and suffix in (".json", ".jsonl")):
        raise ValueError(
            f"Examples are written as JSON Lines or columns: end the name in .jsonl or .conll, not {suffix}."
        )
    blocks = [json_line(example.to_dict()) if format == "jsonl" else _example_block(example) for example in examples]
    with open_output(path) as file:
        file.writelines(blocks)


def _example_block(example: Example) -> str:
    lines = [f"{word}\t{tag}\n" for word, tag in zip(example.words, example.tags, strict=True)]
    for line, word in zip(lines, example.words, strict=True):
        if split_line(line)[0] != word or re.search(
            r"[\r\n\0\ud800-\udfff]|^-DOCSTART-$|^#\s*(newdoc|example =)", word, re.I
        ):
            raise ValueError(f"Columns cannot hold the word {word!r} of the example {example.id}. Use JSON Lines.")
    fields = {key: value for key, value in example.to_dict().items() if key not in ("id", "tokens", "tags", "spans")}
    return EXAMPLE_COMMENT + json_line(fields) + "".join(lines) + "\n"


def _passed_through(fields: dict[str, Any], taken: Sequence[str]) -> dict[str, Any]:
    """A row's fields, with `input_` before any name that the output uses itself."""
    kept = {}
    for key, value in fields.items():
        name = key
        while name.strip().lower() in taken or (name != key and name in fields):
            name = f"input_{name}"
        kept[name] = value
    return kept


def write_jsonl(tagged: Iterable[Tagged], file: TextIO) -> None:
    for fields, result in tagged:
        file.write(json_line({**_passed_through(fields, _RESULT_KEYS), **result.to_dict()}))
        file.flush()


def write_conll(tagged: Iterable[Tagged], file: TextIO) -> None:
    for fields, result in tagged:
        if fields:
            file.write("# fields = " + json_line(fields))
        for word, tag in zip(result.words, result.tags, strict=True):
            file.write(f"{' '.join(word.split()) or '_'}\t{tag}\n")
        file.write("\n")
        file.flush()


def write_csv(tagged: Iterable[Tagged], file: TextIO) -> None:
    """One span per row. The rows wait in a temporary file, since any of them may add a column."""
    columns = {"input": None, **dict.fromkeys(_SPAN_COLUMNS)}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as waiting:
        for number, (fields, result) in enumerate(tagged, start=1):
            fields = _passed_through(fields, ("input", *_SPAN_COLUMNS, *_EVIDENCE_COLUMNS))
            columns |= dict.fromkeys(fields)
            for span in result.spans:
                row = dict(
                    zip(_SPAN_COLUMNS, (span.text, span.label, span.start, span.end, round(span.score, 4)), strict=True)
                )
                if span.evidence:
                    row |= zip(_EVIDENCE_COLUMNS, (span.evidence[0].text, span.evidence[0].source), strict=True)
                    columns |= dict.fromkeys(_EVIDENCE_COLUMNS)
                waiting.write(json.dumps({"input": number, **row, **fields}, default=str) + "\n")
        waiting.seek(0)
        file.write("\ufeff")  # without it, Excel does not read the file as UTF-8
        # Quoting all text keeps a cell whole in spreadsheets that also split at semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        file.write("input,")
        writer.writerow([_cell(column) for column in list(columns)[1:]])
        for row in map(json.loads, waiting):
            writer.writerow([_cell(row.get(column)) for column in columns])


def _cell(value: object) -> object:
    """A value that a spreadsheet shows as it is, and never runs as a formula."""
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def write_html(tagged: Iterable[Tagged], file: TextIO, quotes: bool = False) -> None:
    """One page that needs nothing else. Only with `quotes` does it hold any of the stored examples."""
    file.write(_PAGE_HEAD + STYLE + "</head><body>\n")
    colours = Colours()
    for fields, result in tagged:
        file.write(result_html(result, colours, quotes, str(fields.get("source", fields.get("id", "")))))
    file.write("</body></html>\n")


RESULT_WRITERS: dict[str, Callable[..., None]] = {
    "jsonl": write_jsonl,
    "conll": write_conll,
    "csv": write_csv,
    "html": write_html,
}
