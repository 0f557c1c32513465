"""Column files and CoNLL-U: a word per line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..rows_neighbor_tagger import Row
from ..tags_neighbor_tagger import guess_scheme, marks_spans
from .files import parse_json
from .options import Reading
from .sentences import Sentence, sentence_rows

EXAMPLE_COMMENT = "# example = "  # holds what `export` cannot say in columns
_CONLLU_TAGS = {"upos": 3, "xpos": 4}
_CONLLU_WIDTH = 10
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a range or an empty node
_METADATA = re.compile(r"#\s*[\w.\- ]+ = |#\s*(newdoc|newpar)\b")


def split_line(line: str) -> list[str]:
    """The cells of a line: between tabs if it has any, so that a word may hold spaces, and else between spaces."""
    line = line.lstrip("\ufeff") if len(line.lstrip("\ufeff").split()) > 1 else line
    cells = [cell.strip() for cell in line.strip().split("\t") if cell.strip()]
    if len(cells) == 1:
        cells = cells[0].split()
    return ['"' if cell == '""""' else cell for cell in cells]  # how a spreadsheet saves a quotation mark


def is_conllu(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    return len(cells := split_line(first)) == _CONLLU_WIDTH and cells[0][0].isdigit() and "_" in cells


def column_rows(lines: Sequence[str], reading: Reading, tagged: bool = True) -> Iterator[Row]:
    sentences = _sentences(lines, reading, tagged)
    if not sentences:
        return iter(())
    width = len(sentences[0].cells[0])
    is_numbered = width > tagged + 1 and all(
        cells[0] in (str(i), str(i + 1)) for sentence in sentences for i, cells in enumerate(sentence.cells)
    )
    tag = _tag_column(sentences, width, is_numbered, reading) if tagged else None
    if tag is not None and width > 2:
        reading.took.append(f"tags from column {tag + 1} of {width}")
    return sentence_rows(sentences, int(is_numbered), tag, reading)


def conllu_rows(lines: Sequence[str], reading: Reading, tagged: bool = True) -> Iterator[Row]:
    sentences = _sentences(lines, reading, tagged, _CONLLU_WIDTH)
    chosen = (reading.options.tag_column or "upos").strip().lower()
    tag = _CONLLU_TAGS[chosen] if chosen in _CONLLU_TAGS else _numbered_column(chosen, _CONLLU_WIDTH, reading)
    for sentence in sentences:
        sentence.fields["scheme"] = reading.options.scheme or ("plain" if tag in _CONLLU_TAGS.values() else None)
        for line, cells in zip(sentence.lines, sentence.cells, strict=True):
            if tagged and cells[tag] == "_":
                raise reading.error(
                    line, f"the word {cells[1]!r} has no {chosen} tag. --tag-column chooses upos or xpos"
                )
    reading.took.append(f"tags from {chosen.upper()}")
    return sentence_rows(sentences, 1, tag if tagged else None, reading)


def _sentences(lines: Sequence[str], reading: Reading, tagged: bool, width: int | None = None) -> list[Sentence]:
    split = [split_line(line) for line in lines]
    body = [cells for cells in split if cells and cells[0][0] != "#" and cells[0].upper() != "-DOCSTART-"]
    is_conllu = width is not None
    widths = Counter(len(cells) for cells in body if len(cells) > tagged)
    width = width or max(widths, key=widths.__getitem__, default=1 + tagged)
    last_cells = {cells[-1] for cells in body}

    sentences = [Sentence()]
    document: dict[str, Any] = {}
    for number, (line, cells) in enumerate(zip(lines, split, strict=True), start=1):
        current = sentences[-1]
        if not cells or cells[0].upper() == "-DOCSTART-" or re.match(r"#\s*newdoc\b", line):
            if cells:
                document = {"document": f"{reading.name}:{number}"}
            if current.lines:
                sentences.append(Sentence())
        elif line.startswith(EXAMPLE_COMMENT + "{"):
            current.fields = parse_json(line.removeprefix(EXAMPLE_COMMENT), reading.name, number)
        elif cells[0][0] == "#" and (is_conllu or _is_comment(line, cells, width, last_cells)):
            continue
        elif len(cells) != width:
            raise reading.error(number, _width_problem(cells, width))
        elif not (is_conllu and _NOT_A_WORD.fullmatch(cells[0])):
            if is_conllu and cells[0] == "1" and current.lines:  # the blank line is missing
                sentences.append(current := Sentence())
            if not current.lines:
                current.fields = {**document, **current.fields}
            current.add(number, cells)
    return [sentence for sentence in sentences if sentence.lines]


def _is_comment(line: str, cells: list[str], width: int, last_cells: set[str]) -> bool:
    """Whether a line that starts with # is a comment. "#" and "#1" are words too."""
    if len(cells) != width:
        return not re.fullmatch(r"#\w*", line.strip()) or line.strip() == "#"
    if "\t" in line.strip():
        return False
    if _METADATA.match(line.strip()):
        return True
    tag = cells[-1]
    if tag in last_cells or guess_scheme([tag]) == "bio":
        return False
    return guess_scheme(last_cells) == "bio" or (cells[0] == "#" and tag != tag.upper())


def _width_problem(cells: list[str], width: int) -> str:
    if len(cells) == 1:
        return f"the word {cells[0][:60]!r} has no tag. Write a word, a tab and its tag on each line"
    return (
        f"{' '.join(cells)[:60]!r} has {len(cells)} columns, and other lines have {width}. "
        "Write one word and its tag on each line, and start a comment with #"
    )


def _numbered_column(chosen: str, width: int, reading: Reading) -> int:
    if not re.fullmatch(r"-?[0-9]{1,4}", chosen) or not (1 < int(chosen) <= width or 1 <= -int(chosen) < width):
        raise ValueError(
            f"{reading.name} has {width} columns and no header, so the tag column must be a number from 2 to {width}, "
            f"not {chosen!r}."
        )
    return int(chosen) - 1 if int(chosen) > 0 else width + int(chosen)


def _tag_column(sentences: Sequence[Sentence], width: int, is_numbered: bool, reading: Reading) -> int:
    """The chosen column; else the last that marks spans; else the only one."""
    if reading.options.tag_column is not None:
        return _numbered_column(reading.options.tag_column.strip(), width, reading)
    rows = [cells for sentence in sentences for cells in sentence.cells]
    marking = [column for column in range(1 + is_numbered, width) if marks_spans([cells[column] for cells in rows])]
    if is_numbered and len(marking) > 1:  # chunks then entities, or entities then nested ones: nothing says which
        choices = " or ".join(str(column + 1) for column in marking)
        raise ValueError(f"{reading.name} has several columns that mark spans. Choose with --tag-column {choices}.")
    if marking:
        return marking[-1]
    if width > 2 + is_numbered:
        raise ValueError(
            f"{reading.name} has {width} columns and none of them marks spans, so it is unclear which holds the tags. "
            "If it is a column file, choose with --tag-column (in Python: tag_column=). Plain text needs its spans "
            "marked, as in [Lisbon](city)."
        )
    return width - 1
