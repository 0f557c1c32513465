"""What the one-word-per-line formats share: a sentence of words and tags, each with its line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..rows_neighbor_tagger import Row
from .options import Reading


@dataclass
class Sentence:
    """The cells of each line of a sentence, and the fields (such as "document") that the file gives for it."""

    lines: list[int] = field(default_factory=list)
    cells: list[list[str]] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)

    def add(self, line: int, cells: list[str]) -> None:
        self.lines.append(line)
        self.cells.append(cells)


def sentence_rows(sentences: Sequence[Sentence], word: int, tag: int | None, reading: Reading) -> Iterator[Row]:
    """A row for each sentence, from its columns `word` and `tag`. Without `tag`, the rows are inputs to be tagged."""
    for sentence in sentences:
        fields = {**sentence.fields, "tokens": [cells[word] for cells in sentence.cells]}
        if tag is not None:
            fields["tags"] = [cells[tag] for cells in sentence.cells]
            for line, cells in zip(sentence.lines, sentence.cells, strict=True):
                if not cells[tag]:
                    raise reading.error(line, f"the word {cells[word][:60]!r} has no tag")
        first = sentence.lines[0]
        yield Row(fields, reading.place(first), f"{reading.name}:{first}", [reading.place(n) for n in sentence.lines])
