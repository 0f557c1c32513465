"""An induced tagger's confident sentences → examples for a copy tagger."""

from collections.abc import Iterable
from itertools import accumulate
from statistics import fmean
from typing import Any

from ..examples_neighbor_tagger import Example
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..rows_neighbor_tagger import RowOptions, examples_from_rows, rows_of
from ..values_neighbor_tagger import check_number
from .guidance import Likeness, sampling_step
from .tagger import InducedTagger, split_texts

SOURCE = "model-labelled"


def confident_examples(
    tagger: InducedTagger,
    texts: str | Iterable[Any],
    model: BertForNeighborTokenCopy,
    *,
    share: float = 0.8,
    progress: bool = True,
) -> list[Example]:
    """The `share` of the sentences whose tags are the most probable on average, with the source "model-labelled".

    `model`'s encoder gives a second opinion on each word, within the dictionary's tags. Its memory is not used.
    """
    check_number("share", share, 1e-6, 1)
    found = []
    for text in split_texts(texts, tagger.dictionary.splitter):
        for start, words in zip(accumulate(map(len, text.sentences), initial=0), text.sentences, strict=False):
            own = slice(start, start + len(words))
            quoted = text.text[text.offsets[own][0][0] : text.offsets[own][-1][1]]
            found.append((words, {"text": quoted, "tokens": text.words[own], "scheme": tagger.scheme}))
    found = [(words, row) for words, row in found if all(word.strip() for word in words)]
    if not found:
        raise ValueError("The text is empty: it has no word.")
    found = found[:: sampling_step([words for words, _ in found])]
    sentences = [words for words, _ in found]
    table = Likeness(model, sentences, progress).second_opinion(tagger.decode(sentences)[1])
    tags, certainty = [tagger.dictionary.tags[tag] for tag in table.argmax(axis=1)], table.max(axis=1)
    rated = []
    for number, (start, (words, row)) in enumerate(
        zip(accumulate(map(len, sentences), initial=0), found, strict=False)
    ):
        own = slice(start, start + len(words))
        rated.append((-fmean(certainty[own]), number, {**row, "tags": tags[own], "source": f"{SOURCE}:{number + 1}"}))
    kept = sorted(rated)[: max(1, round(share * len(rated)))]
    return examples_from_rows(rows_of(row for *_, row in kept), RowOptions())
