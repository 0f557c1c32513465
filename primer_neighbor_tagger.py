"""The primer as examples, and which of its kinds a memory's labels stand for. No tag is ever copied from it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .copying_neighbor_tagger import copy_probabilities, marginals
from .decoding_neighbor_tagger import Floats
from .encoding_neighbor_tagger import Similarity
from .examples_neighbor_tagger import Example
from .lessons_neighbor_tagger import Encoded, Lesson, Words
from .primer_text_neighbor_tagger import BROADER_NAMES, OTHER_NAMES, PRIMER_TEXT
from .rows_neighbor_tagger import RowOptions, examples_from_rows, rows_of
from .tags_neighbor_tagger import OUTSIDE

_SCALE = 25
_WORDS_AT_ONCE = 1024
_SURE = 0.99  # that an O word is a mention; O words are many, and lesser chances would add up
_FEWEST_MENTIONS = 50  # fewer would narrow a label to just those
# Evidence is counted in spans.
_NAME_WORTH = 3.0  # that a broader name covers a kind; a kind's own name settles it
_TAKEN_ON_TRUST, _LEAST_BELIEVABLE = 2.5, 0.15  # of a label's further spans, this share must bear out its name
_LEAST_SPANS, _LEAST_BEYOND_NAME = 0.7, 3.0  # to claim a kind: for a label with no known name, and for one with
_LEAST_OF_LABEL = 0.1  # of its spans, too
_LEAST_NAMED, _LEAST_UNNAMED = 0.6, 0.7  # of all the evidence on a kind, to win it
_MOST_UNMARKED, _MORE_PER_SPAN = 1.8, 0.15  # mentions of a label's kinds; past that it marks a role, such as "buyer"


@cache
def primer_examples() -> list[Example]:
    rows = []
    for line in PRIMER_TEXT.strip().splitlines():
        text, spans = "", []
        for before, mention, kind in re.findall(r"([^\[]*)(?:\[(.+?)\|(\w+)\])?", line):
            text += before + mention
            spans += [{"start": len(text) - len(mention), "end": len(text), "label": kind}] * bool(kind)
        rows.append({"text": text, "spans": spans})
    return examples_from_rows(rows_of(rows), RowOptions(), False)


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


def _named(kinds: Sequence[str], labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """[kinds, labels] twice: whether a label has the kind's own name, and whether it has that or a broader one."""
    names = [_plain_name(label) for label in labels]

    def among(words: str) -> np.ndarray:
        return np.isin(names, [_plain_name(word) for word in words.split()])

    own = np.array([among(f"{kind} {OTHER_NAMES.get(kind, '')}") for kind in kinds])
    broader = (" ".join(words for group, words in BROADER_NAMES.items() if kind in group.split()) for kind in kinds)
    return own, own | np.array([among(words) for words in broader])


def _match(kinds: Sequence[str], labels: Sequence[str], marked: Floats, unmarked: Floats) -> dict[str, str | None]:
    """The label of each kind that has a clear one. If every label has a known name, a kind that none claims has None.

    `marked` and `unmarked` are from `_resemblance`.
    """
    spans, totals = marked[:-1], marked.sum(axis=0)
    own, named = _named(kinds, labels)
    named &= (spans * named).sum(axis=0) >= _LEAST_BELIEVABLE * (totals - _TAKEN_ON_TRUST)
    least = np.maximum(_LEAST_OF_LABEL * totals, np.where(named.any(axis=0), _LEAST_BEYOND_NAME, _LEAST_SPANS))
    marks_mentions = marked[-1] < totals / 2  # and not, say, verbs or noun phrases
    claims = named | ((spans >= least) & marks_mentions)
    own &= named
    # Politicians look like actors, and may be many; but beside the label "person", "politician" does not mean actors.
    is_narrow = own.any(axis=0) & ~named & named.any(axis=1, keepdims=True)
    evidence = np.where(own.any(axis=1, keepdims=True), own, spans * ~is_narrow + _NAME_WORTH * named)
    needed = np.where(named, _LEAST_NAMED, _LEAST_UNNAMED) * evidence.sum(axis=1, keepdims=True)
    wins = claims & (evidence > needed)
    marks_all = (unmarked * wins).sum(axis=0) <= _MOST_UNMARKED + _MORE_PER_SPAN * totals
    matched: dict[str, str | None] = {kinds[kind]: labels[label] for kind, label in np.argwhere(wins & marks_all)}
    if (named.any(axis=0) & marks_all).all():
        matched |= {kinds[kind]: None for kind in np.flatnonzero(~claims.any(axis=1)).tolist()}
    return matched


def _resemblance(words: Words, kinds: Words, similarity: Similarity) -> tuple[Floats, Floats]:
    """How many mentions in the memory are like each kind, by what their words would copy from the primer's.

    Returns those marked with each label [kinds + 1, labels], where the last row is the primer's O words; and those
    left unmarked in examples that were checked for it [kinds, labels].
    """
    weight = similarity.side_by_side(similarity.projection.float()).tensor_split(2)[1]  # which `adapt` never changes
    queries, stored = (part.vectors(torch.arange(len(part.tags)), weight) for part in (words, kinds))
    size = len(kinds.label_names) + 1
    copies = (copy_probabilities(part @ stored.T, _SCALE) for part in queries.split(_WORDS_AT_ONCE))
    shares = torch.cat([marginals(part, kinds.labels % size, size) for part in copies])
    spans, labelled = words.opens.cumsum(0), ~words.is_outside
    by_span = (shares / spans.bincount()[spans, None])[labelled]
    marked = shares.new_zeros(len(words.label_names), size).index_add(0, words.labels[labelled], by_span).T
    lengths = kinds.labels[~kinds.is_outside].bincount() / kinds.labels[kinds.opens & ~kinds.is_outside].bincount()
    missed = words.is_outside & (shares[:, -1] < 1 - _SURE)
    unmarked = (shares[missed, :-1] / lengths).T @ words.checked[words.lessons[missed], :-1].float()
    return marked.cpu().numpy(), unmarked.cpu().numpy()


class Primer(NamedTuple):
    """The primer in a memory's labels, and checked for those that it has.

    Attributes:
        mentions: How many have a label.
        is_outside: For each word, whether it is in no mention.
        is_matched: Whether it is in a mention of a kind that has a match. Any other is O here, and not to be learnt.
    """

    lessons: list[Lesson]
    mentions: int
    is_outside: Tensor
    is_matched: Tensor


def primer_for(words: Words, primer: Encoded, similarity: Similarity) -> Primer | None:
    """The `primer` for a memory with these `words`. None if it has too little to say about their labels."""
    if not words.label_names:
        return None
    kinds = Words(similarity, primer)
    matched = _match(kinds.label_names, words.label_names, *_resemblance(words, kinds, similarity))
    labels = {kind: label for kind, label in matched.items() if label is not None}
    mentions = sum(tag[:2] == "B-" and tag[2:] in labels for lesson in primer.lessons for tag in lesson.tags)
    if mentions < _FEWEST_MENTIONS:
        return None
    lessons = [
        Lesson(
            lesson.window,
            replace(lesson.example, spans=(), checked_labels=frozenset(labels.values())),
            [tag[:2] + labels[tag[2:]] if tag[2:] in labels else OUTSIDE for tag in lesson.tags],
        )
        for lesson in primer.lessons
    ]
    is_matched = torch.tensor([*(kind in matched for kind in kinds.label_names), False])[kinds.labels.cpu()]
    return Primer(lessons, mentions, kinds.is_outside.cpu(), is_matched)
