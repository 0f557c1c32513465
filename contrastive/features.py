"""f(x, y) apart from the trigrams: each tag with its word and, if asked, with the word's spelling."""

from collections.abc import Sequence

import numpy as np

from ..values_neighbor_tagger import optional_module
from .dictionary import TagDictionary
from .lattice import Allowed

sparse = optional_module("scipy.sparse", "induce")

Feature = tuple[str, int]  # a property of a word, and a tag
_WORD = "word "


def properties(word: str, spelling: bool) -> list[str]:
    found = [_WORD + word]
    if spelling:
        found += [f"suffix {word[-length:].lower()}" for length in (1, 2, 3) if length <= len(word)]
        marks = {"capital": word[:1].isupper(), "hyphen": "-" in word, "digit": any(map(str.isdigit, word))}
        found += [name for name, has in marks.items() if has]
    return found


class Vocabulary:
    """Words with their allowed tags. After them comes one that stands for any word, and then the sentence's edge.

    Attributes:
        features: The column of each feature.
        spelt: The numbers of the words that the dictionary lacks, if spelling describes them.
        matrix: [entries, features], which gives each entry's score from θ.
    """

    def __init__(self, words: Sequence[str], dictionary: TagDictionary, spelling: bool) -> None:
        self.numbers = {word: i for i, word in enumerate(dict.fromkeys(words))}
        self.any_word, self.num_tags = len(self.numbers), len(dictionary.tags)
        self.allowed = Allowed.of([*map(dictionary.allowed, self.numbers), range(self.num_tags)], self.num_tags)
        self.any_entries = slice(*self.allowed.starts[self.any_word : self.any_word + 2])
        self.spelt = {i for word, i in self.numbers.items() if spelling and not dictionary.listed(word)}
        self.features: dict[Feature, int] = {}
        columns, ends = [], [0]
        for word in self.numbers:
            names = properties(word, spelling)
            for tag in dictionary.allowed(word):
                columns += [self.features.setdefault((name, tag), len(self.features)) for name in names]
                ends.append(len(columns))
        ends += [len(columns)] * (self.num_tags + 1)
        self.matrix = sparse.csr_array((np.ones(len(columns)), columns, ends), (len(ends) - 1, len(self.features)))

    def word_features(self) -> dict[int, tuple[int, int]]:
        """By column, the word's number and the tag, for each feature that is a word with a tag."""
        return {
            column: (self.numbers[name.removeprefix(_WORD)], tag)
            for (name, tag), column in self.features.items()
            if name.startswith(_WORD)
        }

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[list[int]]:
        return [[self.numbers[word] for word in words] for words in sentences]
