"""The Trainer's metric, as a local module of the `evaluate` library, which needs no network."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from ..examples_neighbor_tagger import Mark
from ..tags_neighbor_tagger import guess_scheme, spans_from_tags
from .evaluation import count_marks

Tags = Sequence[Sequence[str]]


class TaggingMetric(evaluate.Metric):
    """Takes lists of tags, and gives seqeval's keys. Plain tags count as spans of one word, so F1 is accuracy."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.Sequence(datasets.Value("string"))
        features = datasets.Features({"predictions": tags, "references": tags})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def _compute(self, predictions: Tags, references: Tags, scheme: str | None = None) -> dict[str, Any]:
        pairs = list(zip(references, predictions, strict=True))
        chosen = scheme or guess_scheme(tag for pair in pairs for tags in pair for tag in tags)

        def marks(tags: Sequence[str]) -> set[Mark]:
            return {Mark(*span) for span in spans_from_tags(tags, chosen)}

        overall, labels = count_marks((marks(gold), marks(found)) for gold, found in pairs)
        is_right = [a == b for gold, found in pairs for a, b in zip(gold, found, strict=True)]
        return {
            **{
                label: {"precision": score.precision, "recall": score.recall, "f1": score.f1, "number": score.support}
                for label, score in labels.items()
            },
            "overall_precision": overall.precision,
            "overall_recall": overall.recall,
            "overall_f1": overall.f1,
            "overall_accuracy": sum(is_right) / max(1, len(is_right)),
        }
