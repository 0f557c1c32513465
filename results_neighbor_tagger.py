"""What `tag` and `audit` return."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .display_neighbor_tagger import STYLE, Colours, result_html

_SHOWN_RESULTS = 100


@dataclass(frozen=True)
class Evidence:
    """Words of a stored example that a tag was copied from: `text[start:end]`.

    Attributes:
        text: The example's text or, of a long one, the passage that starts at its character `offset`.
        weight: The share of the copy probability that came from these words, from 0 to 1.
    """

    example_id: str
    source: str | None
    text: str
    start: int
    end: int
    label: str
    weight: float
    offset: int = 0


@dataclass(frozen=True)
class Span:
    """A labelled stretch of the input: `text` is the input from character `start` to `end`.

    Attributes:
        score: The probability that both the label and the boundaries are right.
        evidence: Where the label was copied from, heaviest first. Empty without `explain`.
    """

    start: int
    end: int
    text: str
    label: str
    score: float
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Segment:
    """Under `dp`, a run of input words whose `tags` were copied in one piece from `origin`.

    Attributes:
        start: The first character in the input; `end` is one past the last.
        first_word: The index of the first word.
    """

    start: int
    end: int
    text: str
    first_word: int
    tags: tuple[str, ...]
    origin: Evidence


@dataclass(frozen=True)
class Finding:
    """Words of a stored example, `text[start:end]`, that the rest of the memory would tag otherwise.

    Attributes:
        text: As in `Evidence`, with `offset`.
        label: The stored label, or O; `suggested_label` is the same where only the boundaries are in doubt.
        score: How strongly the other examples prefer `suggested_tags` to `tags`, from 0 to 1.
        evidence: The examples that disagree.
    """

    example_id: str
    source: str | None
    text: str
    start: int
    end: int
    label: str
    suggested_label: str
    tags: tuple[str, ...]
    suggested_tags: tuple[str, ...]
    score: float
    evidence: tuple[Evidence, ...]
    offset: int = 0


@dataclass(frozen=True)
class Result:
    """One tagged input.

    Attributes:
        text: The input or, for a list of words, those words with one space between them.
        offsets: Where each word stands in `text`.
        scores: The probability of each word's tag.
        spans: For plain tags, one per word.
        segments: Empty unless decoded with `dp`.
        word_evidence: For each word, the stored words most like it, whatever their tags. Needs `explain="words"`.
        in_memory: Whether the input equals a stored example, and so copied its tags.
        marginals: For each word, the probability of each tag of `config.id2label`. Needs `marginals=True`.
    """

    text: str
    words: list[str]
    offsets: list[tuple[int, int]]
    tags: list[str]
    scores: list[float]
    spans: list[Span]
    segments: list[Segment]
    word_evidence: list[tuple[Evidence, ...]]
    in_memory: bool = False
    marginals: list[list[float]] = field(default_factory=list)

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        """A JSON Lines row, which reads back as an example."""
        spans = [{**vars(span), "evidence": [vars(item).copy() for item in span.evidence]} for span in self.spans]
        row: dict[str, Any] = {
            "text": self.text,
            "tokens": self.words,
            "tags": self.tags,
            "spans": [{key: value for key, value in span.items() if value != []} for span in spans],
        }
        if self.segments:
            row["segments"] = [asdict(segment) for segment in self.segments]
        if self.word_evidence:
            row["word_evidence"] = [[vars(item).copy() for item in items] for items in self.word_evidence]
        return row


class Results(list[Result]):
    """A list of results that draws itself in a notebook."""

    def _repr_html_(self) -> str:
        colours, more = Colours(), len(self) - _SHOWN_RESULTS
        drawn = "".join(result_html(result, colours) for result in self[:_SHOWN_RESULTS])
        return STYLE + drawn + (f"<p>… and {more:,} more</p>" if more > 0 else "")
