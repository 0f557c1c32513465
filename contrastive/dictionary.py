"""The tags that each word may take: a set, with no counts and no order."""

import csv
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from ..examples_neighbor_tagger import Example
from ..formats.columns import is_conllu
from ..formats.files import display_name, read_lines, starts_as_json
from ..formats.inline import has_markup
from ..formats.reading import SUFFIXES, check_readable, read_examples
from ..splitting_neighbor_tagger import Splitter
from ..values_neighbor_tagger import brief, clean_label

MAX_TAGS = 200  # the trigram table has this many cubed
_LABELLED = (*SUFFIXES, ".conll", ".iob", ".iob2")

_WORD_COLUMNS = ("word", "words", "token", "form")
_TAG_COLUMNS = ("tag", "tags", "pos", "upos", "xpos", "label", "labels")
_LATEST_HEADER = 10  # lines
_LONGEST_ROW = 100_000  # characters

Words = Mapping[str, Iterable[str]]
Rows = dict[int, list[str]]  # by line, a word and its tags


def normal(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", word).replace("’", "'")


class TagDictionary:
    """`tags` are sorted, and `words` gives each word's as indices into them."""

    def __init__(self, words: Words) -> None:
        sets: dict[str, set[str]] = defaultdict(set)
        for word, tags in words.items():
            if not isinstance(word, str) or isinstance(tags, str) or not isinstance(tags, Iterable) or not tags:
                raise ValueError(
                    f"The dictionary must give each word a list of tags, and gives {brief(word)} {brief(tags)}."
                )
            sets[normal(word)].update(map(clean_label, tags))
        self.tags = sorted({tag for tags in sets.values() for tag in tags})
        if not self.tags:
            raise ValueError("The dictionary is empty. It needs words with their tags, such as the line: the DET")
        if len(self.tags) > MAX_TAGS:
            raise ValueError(f"The dictionary has {len(self.tags):,} different tags, and the limit is {MAX_TAGS}.")
        numbers = {tag: i for i, tag in enumerate(self.tags)}
        self.words = {word: sorted(numbers[tag] for tag in sets[word]) for word in sorted(sets)}

    def listed(self, word: str) -> Sequence[int]:
        """The tags of the word or else of its lower case, if either is listed."""
        return self.words.get(word) or self.words.get(word.lower(), ())

    def allowed(self, word: str) -> Sequence[int]:
        return self.listed(word) or range(len(self.tags))

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter.keeping(self.words)

    def to_dict(self) -> dict[str, list[str]]:
        return {word: [self.tags[tag] for tag in tags] for word, tags in self.words.items()}


def dictionary_of(examples: Iterable[Example]) -> dict[str, set[str]]:
    words = defaultdict(set)
    for example in examples:
        for word, tag in zip(example.words, example.tags, strict=True):
            words[word].add(tag)
    return dict(words)


def read_dictionary(path: str | os.PathLike[str], *, format: str | None = None, **options: Any) -> dict[str, set[str]]:
    """Read lines of `word TAG TAG…` (the format "dictionary"), or any labelled file, with `read_examples`' options."""
    path = os.fspath(path)
    check_readable(path)
    suffix, name = Path(path).suffix.lower(), display_name(path)
    if format == "dictionary" or not (format or options.get("tag_column") or suffix == ".parquet"):
        lines = list(read_lines(path, options.get("encoding")))
        if rows := _table_rows(lines):
            return _plain_dictionary(rows, name, is_certain=bool(format))
        if format or not (
            suffix in _LABELLED or starts_as_json(iter(lines))[0] or is_conllu(lines) or has_markup(lines)
        ):
            rows = {number: fields for number, line in enumerate(lines, start=1) if (fields := _fields(line))}
            return _plain_dictionary(rows, name, is_certain=bool(format))
    words = dictionary_of(read_examples(path, format=format, **options))
    tags = {tag for own in words.values() for tag in own}
    if lists := sorted(tag for tag in tags if len(parts := re.split(r"[\s,;]+", tag)) > 1 and tags.intersection(parts)):
        raise ValueError(
            f"In {path}, {brief(lists[0])} looks like several tags. Give each a row, or write lines of: word TAG TAG"
        )
    return words


def _fields(line: str) -> list[str]:
    """Before a tab, a word may hold spaces."""
    word, tab, tags = line.strip().partition("\t")
    return [word.strip(), *tags.split()] if tab else line.split()


def _table_rows(lines: Sequence[str]) -> Rows:
    """Those of a spreadsheet that has a column of words, a column of their tags, and each word once."""
    for start, delimiter in product(range(min(len(lines), _LATEST_HEADER)), "\t,;"):

        def cells(line: str, delimiter: str = delimiter) -> list[str]:
            quoting: Any = csv.QUOTE_NONE if line.count('"') % 2 else csv.QUOTE_MINIMAL
            return [
                cell.strip()
                for cell in next(csv.reader([line[:_LONGEST_ROW]], delimiter=delimiter, quoting=quoting), [])
            ]

        header = [cell.lower() for cell in cells(lines[start])]
        found = [[i for i, cell in enumerate(header) if cell in names] for names in (_WORD_COLUMNS, _TAG_COLUMNS)]
        if list(map(len, found)) != [1, 1]:
            continue
        [[words], [tags]], rows = found, {}
        for number, line in enumerate(lines[start + 1 :], start=start + 2):
            row = cells(line) + [""] * len(header)
            if row[words] or row[tags]:  # with tags in the last column, any further cells are more of them
                rows[number] = [
                    row[words],
                    *" ".join(row[tags : None if tags + 1 == len(header) else tags + 1]).split(),
                ]
        return rows if len({row[0] for row in rows.values()}) == len(rows) else {}
    return {}


def _plain_dictionary(rows: Rows, name: str, is_certain: bool) -> dict[str, set[str]]:
    if not rows:
        raise ValueError(f"The dictionary {name} is empty. Each line is a word and its tags, such as: the DET")
    has_sentences = max(rows) - min(rows) >= len(rows)
    widths, is_repeated = {len(fields) for fields in rows.values()}, len({row[0] for row in rows.values()}) < len(rows)
    if not is_certain and has_sentences and is_repeated and len(widths) == 1 and min(widths) > 2:
        raise ValueError(
            f"{name} could be a dictionary, or sentences in {min(widths)} columns. Name the column of tags with "
            "--tag-column, or pass --dictionary-format dictionary (in Python: tag_column=, format=)."
        )
    uses = Counter(tag for fields in rows.values() for tag in set(fields[1:]))
    words = defaultdict(set)
    for number, (word, *tags) in rows.items():
        if number == min(rows) and word.lower() in _WORD_COLUMNS and " ".join(tags).lower() in ("tag", "tags"):
            continue
        problem = None
        if not tags:
            problem = f"{brief(word)} has no tag. Write the word and then its tags, with spaces between"
        elif not is_certain and word.startswith("#") and len(tags) > 1 and all(uses[tag] == 1 for tag in tags):
            problem = "this looks like a comment. A dictionary has none, since # can be a word. Delete the line"
        elif odd := [tag for tag in tags if not is_certain and re.fullmatch(r"[\d.]*\d|\w+[,;]\w*", tag)]:
            problem = f"{brief(odd[0])} is not a tag. Write tags with spaces between them, and no counts or commas"
        if problem:
            raise ValueError(f"{name}, line {number}: {problem}.")
        words[word].update(tags)
    return dict(words)
