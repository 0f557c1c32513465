"""The choices that a file may leave open, and the record of what reading did with it."""

from collections import Counter
from dataclasses import dataclass, field

from ..rows_neighbor_tagger import RowOptions
from ..values_neighbor_tagger import check_choice

FORMATS = ("columns", "conllu", "csv", "inline", "json", "parquet")
TEXT_FORMATS = ("text", "json", "csv", "parquet", "columns", "conllu")
ANNOTATION_CHOICES = ("first", "last", "majority")


@dataclass(frozen=True)
class ReadOptions(RowOptions):
    """See `read_examples`."""

    format: str | None = None
    encoding: str | None = None
    annotation: str | None = None
    keep_unmarked: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in (("format", FORMATS), ("annotation", ANNOTATION_CHOICES)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)


@dataclass
class Reading:
    """One file being read.

    Attributes:
        took: What was taken, where the file held more: "tags from column 4 of 4".
        left: How many entries were left out, by reason.
    """

    name: str
    options: ReadOptions
    took: list[str] = field(default_factory=list)
    left: Counter[str] = field(default_factory=Counter)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def error(self, line: int, problem: str) -> ValueError:
        return ValueError(f"{self.place(line)}: {problem}.")
