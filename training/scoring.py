"""Tagged examples → the Trainer's metrics."""

import math
from collections.abc import Mapping, Sequence

from ..examples_neighbor_tagger import Example, cut_words, word_spans
from ..results_neighbor_tagger import Result
from ..tags_neighbor_tagger import tags_from_spans
from .evaluation import judged_marks
from .metrics import TaggingMetric

_LEAST_PROBABILITY = 1e-12  # of a true tag that no neighbor has


def judged_tags(example: Example, result: Result) -> tuple[list[str], list[str]]:
    """The gold and the predicted tags, over words that are cut wherever a gold span starts or ends."""
    words = cut_words(example.text, result.offsets, example.spans)
    gold, found = (
        tags_from_spans(word_spans(words, sorted(marks)), len(words), example.plain)
        for marks in judged_marks(example, result)
    )
    return gold, found


def word_losses(example: Example, result: Result, tag_ids: Mapping[str, int]) -> list[float]:
    """−ln p(the true tag) of each word. An O may also be any label that the example was not checked for."""
    checked = example.checked_labels
    unchecked = [i for tag, i in tag_ids.items() if i and checked is not None and tag[2:] not in checked]
    tags = tags_from_spans(word_spans(result.offsets, example.spans), len(result.words), example.plain)
    columns = {tag: [i, *unchecked] if i == 0 else [i] for tag, i in tag_ids.items()}
    return [
        -math.log(max(sum(row[i] for i in columns.get(tag, ())), _LEAST_PROBABILITY))
        for tag, row in zip(tags, result.marginals, strict=True)
    ]


def tag_metrics(
    gold: Sequence[Sequence[str]], found: Sequence[Sequence[str]], plain: bool, by_label: bool
) -> dict[str, float]:
    """The keys of transformers' `run_ner.py`."""
    scores = TaggingMetric().compute(predictions=found, references=gold, scheme="plain" if plain else "bio")
    metrics = {name: scores[f"overall_{name}"] for name in ("precision", "recall", "f1", "accuracy")}
    if by_label:
        for key, value in scores.items():
            metrics |= {f"{key}_{name}": n for name, n in value.items()} if isinstance(value, dict) else {key: value}
    return metrics
