"""Precision, recall and F1 as seqeval counts them, or accuracy for plain tags."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..editing_neighbor_tagger import KINDS, unify_case
from ..examples_neighbor_tagger import Example, Mark, word_spans
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..results_neighbor_tagger import Evidence, Result
from ..rows_neighbor_tagger import RowOptions, examples_from_rows, logger, rows_of
from ..tags_neighbor_tagger import tags_from_spans
from .folds import tag_folds

_CONTEXT = 200  # characters on each side of a miss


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
class Miss:
    """A stretch of an example, from `start` to `end` in `text`, in which the model and the gold spans differ.

    Attributes:
        text: The stretch with the words around it, from the example's character `offset` on.
        gold: Its gold spans, and `predicted` the model's, with offsets into `text`.
        evidence: The stored words that its first wrongly tagged word is most like.
    """

    source: str | None
    text: str
    offset: int
    start: int
    end: int
    gold: tuple[Mark, ...]
    predicted: tuple[Mark, ...]
    evidence: tuple[Evidence, ...]

    def to_dict(self) -> dict[str, Any]:
        marks = {name: [mark._asdict() for mark in getattr(self, name)] for name in ("gold", "predicted")}
        return {**asdict(self), **marks}


@dataclass(frozen=True)
class Evaluation:
    """How well a model tagged some examples.

    Attributes:
        overall: Summed over labels. For plain tags, its recall is the accuracy.
        in_memory: How many of the examples the memory holds, and so simply copied.
        errors: Every miss, if asked for.
    """

    overall: Score
    labels: dict[str, Score]
    plain: bool
    examples: int
    in_memory: int
    errors: list[Miss] | None = None

    def to_dict(self) -> dict[str, Any]:
        overall = (
            {"accuracy": self.overall.recall, "support": self.overall.support} if self.plain else self.overall.to_dict()
        )
        labels = {label: score.to_dict() for label, score in self.labels.items()}
        errors = {} if self.errors is None else {"errors": [miss.to_dict() for miss in self.errors]}
        return {**overall, "labels": labels, "examples": self.examples, "in_memory": self.in_memory, **errors}


def evaluate(
    model: BertForNeighborTokenCopy,
    examples: Iterable[Any] | None = None,
    *,
    folds: int | None = None,
    errors: bool = False,
    **tag_options: Any,
) -> Evaluation:
    """Tag `examples` and compare. In one with `checked_labels`, spans of other labels do not count.

    Args:
        folds: Without `examples`, cross-validate on the memory in this many parts.
        errors: List each miss, with its evidence.
    """
    if errors:
        tag_options["explain"] = "words" if hasattr(model, "list_examples") else False
    gold: Sequence[Example]
    if examples is not None and folds is None:
        gold = gold_examples(model, examples)
        results = model.tag(gold, **tag_options)
    elif not hasattr(model, "list_examples"):
        raise ValueError("An induced tagger has no memory to cross-validate. Give labelled examples.")
    elif examples is None and folds is not None:
        gold, results = tag_folds(model, folds, **tag_options)
    else:
        raise ValueError("Give either labelled examples, or a number of folds to cross-validate the memory in.")
    evaluation = score(gold, results)
    if errors:
        return replace(evaluation, errors=[miss for pair in zip(gold, results, strict=True) for miss in misses(*pair)])
    return evaluation


def gold_examples(model: BertForNeighborTokenCopy, examples: Iterable[Any]) -> Sequence[Example]:
    """Examples of the model's kind, with labels spelt as the model spells them."""
    gold = examples_from_rows(rows_of(examples), RowOptions(), model.plain)
    if not gold:
        raise ValueError("There is no example to evaluate on.")
    if model.plain is not None and model.plain != gold[0].plain:
        raise ValueError(f"These examples have {KINDS[gold[0].plain]}, but the model gives {KINDS[model.plain]}.")
    notes: list[tuple[int, str]] = []
    spelt = gold if gold[0].plain else unify_case(gold, set(model.labels), notes)
    for level, note in notes:
        logger.log(level, note)
    return spelt


def judged_marks(example: Example, result: Result) -> tuple[set[Mark], set[Mark]]:
    """The gold and the predicted spans of the labels that `example` was checked for."""
    checked = example.checked_labels
    gold, predicted = (
        {Mark(span.start, span.end, span.label) for span in spans if checked is None or span.label in checked}
        for spans in (example.spans, result.spans)
    )
    return gold, predicted


def score(examples: Sequence[Example], results: Sequence[Result]) -> Evaluation:
    overall, labels = count_marks(judged_marks(*pair) for pair in zip(examples, results, strict=True))
    return Evaluation(overall, labels, examples[0].plain, len(examples), sum(result.in_memory for result in results))


def count_marks(pairs: Iterable[tuple[set[Mark], set[Mark]]]) -> tuple[Score, dict[str, Score]]:
    """The score over all labels and that of each, from the gold and the predicted spans of each text."""
    correct: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    support: Counter[str] = Counter()
    for gold, marks in pairs:
        correct.update(mark.label for mark in marks & gold)
        predicted.update(mark.label for mark in marks)
        support.update(mark.label for mark in gold)
    labels = {label: Score(correct[label], predicted[label], support[label]) for label in sorted(predicted | support)}
    return Score(correct.total(), predicted.total(), support.total()), labels


def misses(example: Example, result: Result) -> Iterator[Miss]:
    """One miss for each run of overlapping spans that are only gold or only predicted."""
    gold, predicted = judged_marks(example, result)
    runs: list[list[Mark]] = []
    for mark in sorted(predicted ^ gold):
        if not runs or mark.start >= max(other.end for other in runs[-1]):
            runs.append([])
        runs[-1].append(mark)
    gold_tags = tags_from_spans(word_spans(result.offsets, example.spans), len(result.words), example.plain)
    for run in runs:
        start, end = run[0].start, max(mark.end for mark in run)
        [(first, stop, _)] = word_spans(result.offsets, [Mark(start, end, "")])
        wrong = next((word for word in range(first, stop) if gold_tags[word] != result.tags[word]), first)
        offset = max(0, start - _CONTEXT)
        moved = [(mark in predicted, Mark(mark.start - offset, mark.end - offset, mark.label)) for mark in run]
        yield Miss(
            source=example.source,
            text=example.text[offset : end + _CONTEXT],
            offset=offset,
            start=start - offset,
            end=end - offset,
            gold=tuple(mark for is_predicted, mark in moved if not is_predicted),
            predicted=tuple(mark for is_predicted, mark in moved if is_predicted),
            evidence=result.word_evidence[wrong] if result.word_evidence else (),
        )
