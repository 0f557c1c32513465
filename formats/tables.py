"""Tables with a header, as spreadsheets save them: examples with a word per row, or texts to tag."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from ..rows_neighbor_tagger import Row
from ..values_neighbor_tagger import MAX_TEXT_LENGTH
from .options import Reading
from .sentences import Sentence, sentence_rows

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_WORD_NAMES = ("word", "token", "form", "words", "tokens", "text")
_TAG_NAMES = ("tag", "nertag", "ner", "label", "tags", "nertags", "labels", "entity", "bio", "iob", "upos", "pos")
_SENTENCE_NAMES = ("sentence", "sentenceid", "sentid", "sent", "sentenceno", "sentencenumber", "sentenceidx", "sid")
_DOCUMENT_NAMES = ("document", "documentid", "docid", "doc")

Cells = list[str]


def plain_name(name: str) -> str:
    """A column name without case, spaces or punctuation: "Sentence #" is "sentence"."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def find_column(header: Sequence[str], names: Iterable[str]) -> int | None:
    """The index of the first of `names` that `header` has."""
    plain = [plain_name(cell) for cell in header]
    for name in names:
        if name in header:
            return header.index(name)
        if plain_name(name) in plain:
            return plain.index(plain_name(name))
    return None


def find_header(head: Sequence[str], is_header: Callable[[Cells], bool]) -> tuple[int, str, Cells] | None:
    """The line index, delimiter and cells of the first line that `is_header`; a title may stand above it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_LENGTH))
    for at, line in enumerate(head[:_HEADER_WITHIN]):
        splits = [(d, next(csv.reader([line[:100_000]], delimiter=d, skipinitialspace=True), [])) for d in _DELIMITERS]
        if fitting := [(delimiter, cells) for delimiter, cells in splits if is_header(cells)]:
            delimiter, cells = max(fitting, key=lambda split: len(split[1]))
            above = next(csv.reader([head[at - 1][:100_000]], delimiter=delimiter), []) if at else []
            if sum(bool(cell.strip()) for cell in above) >= max(2, sum(bool(cell.strip()) for cell in cells)):
                return None  # under a row as full as itself, this is data
            return at, delimiter, [cell.strip() for cell in cells]
    return None


def _records(lines: Iterable[str], delimiter: str, first: int, name: str, words: bool) -> Iterator[tuple[int, Cells]]:
    """Each record, with the line on which it starts. Between tabs, a lone quotation mark among `words` is a word."""
    literal = words and delimiter == "\t"
    quoting = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
    trimmed = (re.sub(r'"[ \t]+(?=[\r\n]*\Z)', '"', line) if words and not literal else line for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, quoting=quoting, skipinitialspace=words, strict=True)  # type: ignore[arg-type]
    number = first
    try:
        for cells in reader:
            if literal:
                cells = [c[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")+"', c) else c for c in cells]
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {number}: this row is not valid CSV ({error}). A cell that holds a quotation mark is "
            'itself quoted, with the mark doubled: """".'
        ) from None


def _fitted(cells: Cells, header: Cells, place: str) -> Cells:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise ValueError(
            f"{place}: there are {len(cells)} cells, and the header has {len(header)}. "
            "Put a cell that holds the separator in quotation marks."
        )
    return cells[: len(header)] + [""] * (len(header) - len(cells))


def word_header(lines: Sequence[str], tag_column: str | None) -> tuple[int, str, Cells] | None:
    """The header of a table with a word per row, if `lines` have one."""
    tag_names = [*_TAG_NAMES, *([tag_column] if tag_column else [])]
    return find_header(
        lines, lambda cells: None not in (find_column(cells, _WORD_NAMES), find_column(cells, tag_names))
    )


def table_rows(lines: Sequence[str], reading: Reading) -> Iterator[Row]:
    """Examples from a table with a word per row. A new sentence number, or else an empty row, starts a sentence."""
    chosen = reading.options.tag_column
    found = word_header(lines, chosen)
    if found is None:
        if not any(line.strip() for line in lines):
            return iter(())
        raise ValueError(
            f"{reading.name} has no header with a word column and a tag column. Start it with a row such as "
            "Sentence,Word,Tag, or name the tag column with --tag-column."
        )
    at, delimiter, header = found
    word, tag = find_column(header, _WORD_NAMES), find_column(header, [chosen] if chosen else _TAG_NAMES)
    if tag is None and chosen and chosen.isdecimal() and 1 <= int(chosen) <= len(header):
        tag = int(chosen) - 1
    if word is None or tag is None:
        raise ValueError(f"{reading.name} has no column {chosen!r}. Its columns are {', '.join(header)}.")
    for column in (word, tag):
        if [plain_name(name) for name in header].count(plain_name(header[column])) > 1:
            raise reading.error(at + 1, f"two columns are named {header[column]!r}. Rename one")
    reading.took.append(f"tags from the column {header[tag]!r}")
    records = _records(lines[at + 1 :], delimiter, at + 2, reading.name, words=True)
    sentences = _group(records, header, word, reading)
    if sentences and all(len(cells[word].split()) > 1 for sentence in sentences for cells in sentence.cells):
        raise ValueError(f"{reading.name}: the column {header[word]!r} holds whole texts. Give each word its own row.")
    return sentence_rows(sentences, word, tag, reading)


def _group(records: Iterable[tuple[int, Cells]], header: Cells, word: int, reading: Reading) -> list[Sentence]:
    rows = [(n, [cell.strip() for cell in _fitted(cells, header, reading.place(n))]) for n, cells in records]
    rows = [(number, cells) for number, cells in rows if cells != header]
    numbering, naming = find_column(header, _SENTENCE_NAMES), find_column(header, _DOCUMENT_NAMES)
    if numbering is None and (numbering := find_column(header, ["id"])) is not None:
        ids = [cells[numbering] for _, cells in rows if any(cells)]
        if all(ids) and all(a != b for a, b in pairwise(ids)):  # it numbers the words
            numbering = None
    if numbering is None and naming is None and all(any(cells) for _, cells in rows) and len(rows) > 200:
        raise ValueError(f"{reading.name} does not say where sentences end. Add a Sentence column, or empty rows.")

    sentences: list[Sentence] = []
    seen, key, after_gap = set(), None, False
    for number, cells in rows:
        if not any(cells):
            after_gap = True
            continue
        if not cells[word] or "\n" in cells[word]:
            raise reading.error(number, f"the column {header[word]!r} must hold one word, not {cells[word][:60]!r}")
        document, sentence = key or ("", "")
        document = cells[naming] or document if naming is not None else ""
        sentence = cells[numbering].casefold() or sentence if numbering is not None else ""
        if (document, sentence) != key or (after_gap and numbering is None):
            key = document, sentence
            sentences.append(Sentence(fields={"document": f"{reading.name}:{document}" if document else None}))
            if key in seen and numbering is not None:
                raise reading.error(
                    number,
                    f"the sentence {cells[numbering]!r} comes up again. Keep each sentence's rows together, in order",
                )
            seen.add(key)
        sentences[-1].add(number, cells)
        after_gap = False
    return sentences


def text_records(lines: Iterator[str], name: str, text_column: str | None) -> Iterator[tuple[dict[str, str], str]]:
    """Each row of a table of texts, by column name, with the name of its text column."""
    head = list(islice(lines, _HEADER_WITHIN))
    wanted = [text_column or "text"]
    found = find_header(head, lambda cells: find_column(cells, wanted) is not None)
    if found is None:
        first = next((line.strip()[:200] for line in head if line.strip()), "")
        raise ValueError(
            f"{name} has no column {wanted[0]!r}; it starts with {first!r}. Choose one with --text-column."
        )
    at, delimiter, header = found
    names = [
        (cell or f"column_{i + 1}") + (f"_{i + 1}" if cell and cell in header[:i] else "")
        for i, cell in enumerate(header)
    ]
    column = names[find_column(header, wanted) or 0]
    for number, cells in _records(chain(head[at + 1 :], lines), delimiter, at + 2, name, words=False):
        if len(header) == 1 or any(cell.strip() for cell in cells):
            row = zip(names, _fitted(cells, header, f"{name}, line {number}"), header, strict=True)
            yield {key: cell for key, cell, title in row if title or cell}, column
