"""Precision, recall and F1 as seqeval counts them, or accuracy for plain tags."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..editing_neighbor_tagger import KINDS, unify_case
from ..examples_neighbor_tagger import Example, Mark
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..results_neighbor_tagger import Result
from ..rows_neighbor_tagger import RowOptions, examples_from_rows, logger, rows_of


@dataclass(frozen=True)
class Score:
    """Counts of spans: found with the right label and boundaries, predicted, and in the gold tags."""

    correct: int
    predicted: int
    support: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.support, 1)

    def to_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, "support": self.support}


@dataclass(frozen=True)
class Evaluation:
    """How well a model tagged some examples.

    Attributes:
        overall: Summed over labels. For plain tags, its recall is the accuracy.
        in_memory: How many of the examples the memory holds, and so simply copied.
    """

    overall: Score
    labels: dict[str, Score]
    plain: bool
    examples: int
    in_memory: int

    def to_dict(self) -> dict[str, Any]:
        overall = (
            {"accuracy": self.overall.recall, "support": self.overall.support} if self.plain else self.overall.to_dict()
        )
        labels = {label: score.to_dict() for label, score in self.labels.items()}
        return {**overall, "labels": labels, "examples": self.examples, "in_memory": self.in_memory}


def evaluate(model: BertForNeighborTokenCopy, examples: Iterable[Any], **tag_options: Any) -> Evaluation:
    """Tag `examples` and compare. In one with `checked_labels`, spans of other labels do not count."""
    gold = gold_examples(model, examples)
    return score(gold, model.tag(gold, **tag_options))


def gold_examples(model: BertForNeighborTokenCopy, examples: Iterable[Any]) -> Sequence[Example]:
    """Examples of the model's kind, with labels spelt as the model spells them."""
    stored = next(iter(model.list_examples()), None)
    gold = examples_from_rows(rows_of(examples), RowOptions(), stored)
    if not gold:
        raise ValueError("There is no example to evaluate on.")
    if stored is not None and stored.plain != gold[0].plain:
        raise ValueError(f"These examples have {KINDS[gold[0].plain]}, but the model gives {KINDS[stored.plain]}.")
    notes: list[tuple[int, str]] = []
    spelt = gold if gold[0].plain else unify_case(gold, set(model.labels), notes)
    for level, note in notes:
        logger.log(level, note)
    return spelt


def predicted_marks(example: Example, result: Result) -> set[Mark]:
    """The predictions that `example` can judge: those of a checked label, and any that are right."""
    marks = {Mark(span.start, span.end, span.label) for span in result.spans}
    if example.checked_labels is None:
        return marks
    return {mark for mark in marks if mark.label in example.checked_labels or mark in example.spans}


def score(examples: Sequence[Example], results: Sequence[Result]) -> Evaluation:
    correct: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    support: Counter[str] = Counter()
    for example, result in zip(examples, results, strict=True):
        marks = predicted_marks(example, result)
        correct.update(mark.label for mark in marks.intersection(example.spans))
        predicted.update(mark.label for mark in marks)
        support.update(mark.label for mark in example.spans)
    return Evaluation(
        overall=Score(correct.total(), predicted.total(), support.total()),
        labels={
            label: Score(correct[label], predicted[label], support[label]) for label in sorted(predicted | support)
        },
        plain=examples[0].plain,
        examples=len(examples),
        in_memory=sum(result.in_memory for result in results),
    )
