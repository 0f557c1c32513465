"""What `adapt` and the Trainer learn from: windows, their true tags, and which words may copy from which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import torch
from torch import Tensor

from .editing_neighbor_tagger import labels_of
from .examples_neighbor_tagger import Example
from .processing_neighbor_tagger import Pieces, Window
from .tags_neighbor_tagger import OUTSIDE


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
    """The core words of some lessons, end to end. Each attribute has one value per word.

    Attributes:
        tags: A number for each distinct tag.
        lessons: The index of the word's lesson.
        sentences: The same, but lessons that the encoder cannot tell apart share that of the first.
        labels: The word's label as a column of `checked`, whose last column is O.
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
