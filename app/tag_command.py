"""`neighbor-tagger tag`: streams inputs through the model."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any

from ..formats.files import STANDARD_INPUT
from ..formats.reading import check_readable
from ..formats.texts import Text, read_texts
from ..formats.writing import RESULT_WRITERS, Tagged, open_output
from .arguments import DECODING, chosen
from .loading import open_tagger
from .terminal import print_result

_CHARACTERS_AT_ONCE = 150_000
_QUEUED_INPUTS = 64
_PAUSE = 0.1  # seconds without input after which what has come is tagged


def check_files(paths: list[str], output: str | None) -> None:
    for path in paths:
        if " " in path and not os.path.exists(path):
            raise FileNotFoundError(f"There is no file {path!r}. To tag those words, put --text before them.")
        check_readable(path)
        if output and all(map(os.path.exists, (path, output))) and os.path.samefile(path, output):
            raise ValueError(f"The output would replace the input {path}. Choose another --output.")


def tag_options(arguments: Namespace) -> dict[str, Any]:
    return {"explain": "words" if arguments.explain_words else arguments.explain, **chosen(arguments, DECODING)}


def run_tag(arguments: Namespace) -> None:
    paths = arguments.files or ([] if arguments.text else [STANDARD_INPUT])
    if not arguments.files and not arguments.text and sys.stdin.isatty():
        raise ValueError('Give something to tag: files, --text "...", or - for standard input.')
    check_files(paths, arguments.output)
    suffix = Path(arguments.output or "").suffix.lower().lstrip(".")
    format = arguments.format or (suffix if suffix in RESULT_WRITERS else None)
    if format == "text" and arguments.output:
        raise ValueError("--format text goes to standard output. Redirect it with >.")
    if format == "text" or (format is None and not arguments.output and sys.stdout.isatty()):
        for fields, result in _tagged(arguments, paths, progress=False):
            print_result(result, fields.get("source"))
        return
    if format == "conll" and (arguments.explain or arguments.explain_words):
        raise ValueError("Columns have no room for evidence. Use --format jsonl with --explain.")
    options = {"quotes": arguments.explain or arguments.explain_words} if format == "html" else {}
    with open_output(arguments.output) as file:
        RESULT_WRITERS[format or "jsonl"](_tagged(arguments, paths, progress=not file.isatty()), file, **options)


def input_texts(arguments: Namespace, paths: list[str]) -> Iterator[Text]:
    for path in paths:
        yield from read_texts(path, arguments.input_format, arguments.encoding, arguments.text_column, arguments.lines)


def _tagged(arguments: Namespace, paths: list[str], progress: bool) -> Iterator[Tagged]:
    from ..encoding_neighbor_tagger import progress_bar

    model = open_tagger(arguments)
    options = tag_options(arguments)
    model.tag([], **options)  # refuses a bad option or an empty memory, even if no input comes
    with progress_bar(None, "Tagged", progress, unit=" texts") as bar:
        for batch in _batches(chain((Text(text, {}) for text in arguments.text), input_texts(arguments, paths))):
            results = model.tag([text.item for text in batch], progress=True, **options)
            yield from zip((text.fields for text in batch), results, strict=True)
            bar.update(len(batch))


def _batches(texts: Iterator[Text]) -> Iterator[list[Text]]:
    """Lists of inputs: long ones from a file, and short ones from a pipe that pauses.

    When reading fails, the inputs before the bad one come first.
    """
    queue: Queue[Text | Exception | None] = Queue(_QUEUED_INPUTS)

    def read() -> None:
        try:
            for text in texts:
                queue.put(text)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    Thread(target=read, daemon=True).start()
    batch: list[Text] = []
    size = 0
    while True:
        try:
            item = queue.get(timeout=_PAUSE if batch else None)
        except Empty:
            yield batch
            batch, size = [], 0
            continue
        if isinstance(item, Text):
            batch.append(item)
            if (size := size + item.size) < _CHARACTERS_AT_ONCE:
                continue
        yield batch
        batch, size = [], 0
        if isinstance(item, Exception):
            raise item
        if item is None:
            return
