"""Cross-validation, for users whose only labelled text is the memory."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..encoding_neighbor_tagger import progress_bar
from ..examples_neighbor_tagger import Example
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..results_neighbor_tagger import Result
from ..values_neighbor_tagger import check_number


def split_folds(examples: Sequence[Example], count: int) -> list[list[Example]]:
    """`count` parts of about equal size, with the examples of a document, or of one source, in the same part."""
    check_number("folds", count, 2, whole=True)
    documents = defaultdict(list)
    for example in examples:
        documents[example.document or example.source or example.id].append(example)
    if len(documents) < count:
        raise ValueError(
            f"{count} folds need {count} documents, and the memory has {len(documents)}. "
            "Examples with the same source or document stay in one fold."
        )
    folds: list[list[Example]] = [[] for _ in range(count)]
    for document in sorted(documents.values(), key=len, reverse=True):
        min(folds, key=len).extend(document)
    return folds


def tag_folds(
    model: BertForNeighborTokenCopy, count: int, progress: bool = False, **tag_options: Any
) -> tuple[list[Example], list[Result]]:
    """Each stored example, tagged by a copy of `model` that neither holds its fold nor was adapted to it."""
    folds = split_folds(model.list_examples(), count)
    results = []
    with progress_bar(count, "Folds", progress, unit="fold") as bar:
        for fold in folds:
            rest = copy.deepcopy(model)
            rest.remove_examples(example.id for example in fold)
            if model.is_adapted:
                rest.adapt(progress=progress)
            results += rest.tag(fold, progress=progress, **tag_options)
            bar.update()
    return [example for fold in folds for example in fold], results
