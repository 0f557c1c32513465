"""Bytes → lines and JSON values, within the stated limits."""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

MAX_EXAMPLE_FILE_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 200_000_000  # characters; a JSON export can be one line
MAX_NESTING = 100

STANDARD_INPUT = "-"


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def check_file(path: str) -> None:
    """Refuse a path that names no file."""
    if path != STANDARD_INPUT and not Path(path).exists():
        raise FileNotFoundError(f"There is no file {path}.")
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name the files in it.")


def read_lines(path: str, encoding: str | None) -> Iterator[str]:
    """The lines of a file or of standard input, each with its own line end."""
    check_file(path)
    name = display_name(path)
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        "".encode(codec)
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16.") from None
    not_text = ValueError(
        f"{name} is not {codec.upper()} text. Save it as UTF-8, or name its encoding, as in --encoding cp1252 "
        "or --encoding utf-16 (in Python: encoding=)."
    )
    is_input = path == STANDARD_INPUT
    with open(sys.stdin.fileno() if is_input else path, "rb", closefd=not is_input) as raw:
        file = io.TextIOWrapper(raw, encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")
        try:
            while line := file.readline(MAX_LINE_LENGTH + 1):
                if "\0" in line:
                    raise not_text
                if len(line) > MAX_LINE_LENGTH:
                    raise ValueError(f"{name} has a line of more than {MAX_LINE_LENGTH:,} characters, the limit.")
                yield line
        except UnicodeError:
            raise not_text from None


def starts_as_json(lines: Iterator[str]) -> tuple[bool, Iterator[str]]:
    """Whether the text opens a JSON object or an array of them, and `lines` whole again. Reads no more than it must."""
    head = []
    for line in islice(lines, 100):
        head.append(line)
        if line.strip("[{ \t\r\n"):
            break
    return re.match(r'\s*(\[\s*)?\{\s*"', "".join(head)) is not None, chain(head, lines)


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    """One JSON value that starts on the line `first_line` of the file `name`."""
    too_deep = ValueError(f"{name}, line {first_line}: the JSON is nested more than {MAX_NESTING} deep, the limit.")
    try:
        value = json.loads(text.lstrip("\ufeff").rstrip())
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ValueError(
            f"{name}, line {line}: invalid JSON at column {error.colno} ({error.msg.removesuffix(' at')})."
        ) from None
    except ValueError as error:  # a number of thousands of digits
        raise ValueError(f"{name}, line {first_line}: invalid JSON ({error}).") from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise too_deep


def json_values(lines: Iterable[str], name: str) -> Iterator[tuple[Any, str, str]]:
    """Each row of JSON Lines, or item of a JSON array, with its place for messages and its source."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1))
    is_first = True
    for number, line in numbered:
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        if is_first and not (text[0] == "{" and text[-1] == "}") and not text.startswith('["'):
            whole = parse_json(line + "".join(rest for _, rest in numbered), name, number)
            for item, value in enumerate(whole if isinstance(whole, list) else [whole], start=1):
                yield value, f"{name}, item {item}", f"{name}:{item}"
            return
        is_first = False
        yield parse_json(line, name, number), f"{name}, line {number}", f"{name}:{number}"


def parquet_rows(path: str) -> Iterator[dict[str, Any]]:
    """The rows of a Parquet file, a batch at a time."""
    check_file(path)
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError(f"Reading {path} needs pyarrow: pip install pyarrow") from None
    try:
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=1024):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None
