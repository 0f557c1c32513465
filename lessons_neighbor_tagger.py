"""What `adapt` and the Trainer learn from: windows, their true tags, and which words may copy from which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from .editing_neighbor_tagger import labels_of
from .encoding_neighbor_tagger import Similarity, WordEncoder
from .examples_neighbor_tagger import Example
from .linear_neighbor_tagger import linear
from .processing_neighbor_tagger import Pieces, Window
from .tags_neighbor_tagger import OUTSIDE

_WORDS_AT_ONCE = 512


@dataclass(frozen=True)
class Lesson:
    """A window to learn from, with its example and the tags of its core."""

    window: Window
    example: Example
    tags: Sequence[str]


def lessons_of(example: Example, windows: Sequence[Window]) -> list[Lesson]:
    tags = example.tags
    return [Lesson(window, example, tags[window.start : window.end]) for window in windows]


def sample_lessons(lessons: Sequence[Lesson], most_words: int) -> list[Lesson]:
    """Lessons of about `most_words` words in all. Labels take turns, so that a rare one is never left out."""
    by_label = defaultdict(list)
    for number, lesson in enumerate(lessons):
        for label in {tag if lesson.example.plain else tag[2:] for tag in lesson.tags}:
            by_label[label].append(number)
    turns = chain.from_iterable(zip_longest(*(by_label[label] for label in sorted(by_label))))
    chosen, words = [], 0
    for number in dict.fromkeys(number for number in turns if number is not None):
        chosen.append(number)
        if (words := words + len(lessons[number].tags)) >= most_words:
            break
    return [lessons[number] for number in sorted(chosen)]


class Gold:
    """The core words of some lessons, end to end. The first four attributes have one value per word.

    Attributes:
        tags: A number for each distinct tag.
        lessons: The index of the word's lesson.
        sentences: The same, but lessons that the encoder cannot tell apart share that of the first.
        labels: The word's label as a column of `checked`, whose last column is O.
        label_names: The label of each other column.
        checked: [lessons, labels + 1], the labels that someone looked for.
    """

    def __init__(self, lessons: Sequence[Lesson], device: torch.device) -> None:
        plain = lessons[0].example.plain
        labels = sorted(labels_of({lesson.example.id: lesson.example for lesson in lessons}.values()))
        columns = {label: i for i, label in enumerate(labels)}
        names, tags = np.unique([tag for lesson in lessons for tag in lesson.tags], return_inverse=True)
        firsts: dict[tuple[Pieces, ...], int] = {}
        twins = [firsts.setdefault(tuple(lesson.window.pieces), i) for i, lesson in enumerate(lessons)]
        checked = [
            [*(known is None or label in known for label in labels), True]
            for known in (lesson.example.checked_labels for lesson in lessons)
        ]
        self.label_names = labels
        self.tags = torch.from_numpy(tags).to(device)
        self.lessons = torch.repeat_interleave(torch.tensor([len(lesson.tags) for lesson in lessons], device=device))
        self.sentences = torch.tensor(twins, device=device)[self.lessons]
        self.labels = torch.tensor([columns.get(n if plain else n[2:], -1) for n in names], device=device)[self.tags]
        self.is_outside = torch.tensor([not plain and name == OUTSIDE for name in names], device=device)[self.tags]
        self.checked = torch.tensor(checked, device=device)
        self._all_checked = bool(self.checked.all())

    def comparable(self, words: Tensor, others: Tensor) -> Tensor:
        """[words, others]: not in one sentence, and not an O beside a label that it was not checked for."""
        apart = self.sentences[words, None] != self.sentences[others]
        return apart if self._all_checked else apart & self._knows(words, others) & self._knows(others, words).T

    def _knows(self, words: Tensor, others: Tensor) -> Tensor:
        return (self.checked[self.lessons[words]] | ~self.is_outside[words, None])[:, self.labels[others]]

    def is_shared(self) -> Tensor:
        """For each word, whether another sentence has its tag."""
        tags = torch.stack([self.tags, self.sentences], dim=1).unique(dim=0)[:, 0]
        return (tags.bincount() > 1)[self.tags]


class Encoded(NamedTuple):
    """Lessons, and the features of each one's window."""

    lessons: Sequence[Lesson]
    features: Sequence[Tensor]

    @classmethod
    def of(cls, lessons: Sequence[Lesson], encoder: WordEncoder, bar: tqdm | None = None) -> "Encoded":
        return cls(lessons, encoder.features([lesson.window for lesson in lessons], bar))


class Words(Gold):
    """The words of the lessons, with their features.

    Attributes:
        context: The weights of the three words of `rows`.
        opens: Whether a word is O or the first of its span.
        features: Standardised, of every word of every window; the last row is the zero of a missing word.
        rows: [words, 3], the rows of each core word, the word before it and the word after it.
    """

    def __init__(self, similarity: Similarity, encoded: Encoded) -> None:
        (lessons, features), device = encoded, similarity.projection.device
        super().__init__(lessons, device)
        self.context = similarity.context_weights()
        self.opens = torch.tensor([tag[:2] != "I-" for lesson in lessons for tag in lesson.tags], device=device)
        self.features = similarity.standardise(torch.cat([*features, features[0][:1]]).to(device))
        self.features[-1] = 0
        rows, start = [], 0
        for lesson in lessons:
            window = lesson.window
            own = np.arange(window.lead, window.lead + len(lesson.tags))[:, None] + [0, -1, 1]
            rows.append(np.where((own >= 0) & (own < len(window.pieces)), start + own, -1))
            start += len(window.pieces)
        self.rows = torch.from_numpy(np.concatenate(rows)).to(device)

    def inputs(self, words: Tensor, weights: Tensor, out: Tensor | None = None) -> Tensor:
        """[words, 3 × size], times `weights` [n, 3, size], which the words take in turn."""
        rows = torch.index_select(self.features, 0, self.rows[words].flatten() % len(self.features), out=out)
        return rows.view(-1, *weights.shape[:2], rows.shape[1]).mul_(weights).view(len(words), -1)

    def vectors(self, words: Tensor, weight: Tensor) -> Tensor:
        """Of unit length, under the projection `weight` [width, 3 × size]."""
        parts = (linear(self.inputs(part, self.context[None]), weight) for part in words.split(_WORDS_AT_ONCE))
        return nn.functional.normalize(torch.cat(list(parts)))
