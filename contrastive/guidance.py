"""A first guess at each word's tags, copied from the entries of the words that an encoder finds most like it.

A dictionary lists a word's rare tags beside its usual ones, and text alone often settles on a rare one. Words that are
used alike share their usual tags and seldom their rare ones.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..encoding_neighbor_tagger import progress_bar
from ..linear_neighbor_tagger import nearest_rows
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..state_neighbor_tagger import batched_by_size
from .estimation import zero_weights
from .features import Vocabulary
from .lattice import Floats

MOST_ENCODED = 100_000  # words; of a longer text, an even sample is encoded
_NEAREST = 50
_SCALE = 20
_ROUNDS = 3
_AT_ONCE = 4096

Sentences = Sequence[Sequence[str]]


def sampling_step(sentences: Sentences) -> int:
    return (sum(map(len, sentences)) - 1) // MOST_ENCODED + 1


def _shares(values: Floats) -> Floats:
    return values / values.sum(axis=1, keepdims=True)


class Likeness:
    """The vector of every word of `sentences`, and the mean of those for each different word."""

    def __init__(self, model: BertForNeighborTokenCopy, sentences: Sentences, progress: bool) -> None:
        self.numbers: dict[str, int] = {}
        self.owners = torch.tensor([self.numbers.setdefault(w, len(self.numbers)) for x in sentences for w in x])
        self.vectors = torch.cat(list(self._encode(model, sentences, progress)))
        sums = torch.zeros(len(self.numbers), self.vectors.shape[1]).index_add(0, self.owners, self.vectors)
        self.means = nn.functional.normalize(sums)

    def _encode(self, model: BertForNeighborTokenCopy, sentences: Sentences, progress: bool) -> Iterator[Tensor]:
        model._fingerprint()
        encoder = model._seeded_encoder(model.config.width)  # the primer's kinds of mention would mislead here
        with progress_bar(len(self.owners), "Encoding", progress) as bar:
            for batch in batched_by_size(sentences, len, 8 * _AT_ONCE):
                windows = [window for words in batch for window in model._windows(words, [(0, len(words))])]
                yield torch.cat(encoder.vectors(windows, bar=bar)).cpu()

    @torch.no_grad()
    def copied(self, queries: Tensor, owners: Tensor, tags: Floats) -> Floats:
        """For each query, the `tags` [different words, tags] of the nearest words other than its owner."""
        parts, table = [], torch.from_numpy(tags).float()
        for query, owner in zip(queries.split(_AT_ONCE), owners.split(_AT_ONCE), strict=True):
            nearest = nearest_rows(query, self.means, _NEAREST)
            scores = torch.bmm(self.means[nearest], query[:, :, None])[:, :, 0].masked_fill(
                nearest == owner[:, None], -9
            )
            weights = (scores * _SCALE).softmax(dim=1)
            parts.append(nn.functional.embedding_bag(nearest, table, per_sample_weights=weights, mode="sum"))
        return torch.cat(parts).double().numpy()

    def guesses(self, vocabulary: Vocabulary) -> Floats:
        """p(tag | word) for each word of `vocabulary`, within its allowed tags."""
        allowed = np.zeros((vocabulary.any_word + 2, vocabulary.num_tags + 1))
        allowed[vocabulary.allowed.words, vocabulary.allowed.tags] = 1
        allowed, own = allowed[:-2, :-1], [vocabulary.numbers[word] for word in self.numbers]
        guesses = _shares(allowed[own])
        for _ in range(_ROUNDS):
            guesses = _shares(allowed[own] * (self.copied(self.means, torch.arange(len(own)), guesses) + 1e-5))
        everyone = _shares(allowed * guesses.mean(axis=0) + allowed * 1e-5)
        everyone[own] = guesses
        return everyone

    def second_opinion(self, posteriors: Floats) -> Floats:
        """A tagger's `posteriors` for the encoded words, times what each copies from other words in its context."""
        by_word = np.zeros((len(self.means), posteriors.shape[1]))
        np.add.at(by_word, self.owners.numpy(), posteriors)
        return _shares(posteriors * (self.copied(self.vectors, self.owners, _shares(by_word)) + 1e-3))


def starting_weights(guesses: Floats, sentences: Sequence[Sequence[int]], vocabulary: Vocabulary) -> Floats:
    """The θ of a bigram HMM whose counts come from `guesses`: ln p(tag | word) p(word) and ln p(b | a) / p(b)."""
    side = vocabulary.num_tags + 1
    table = np.pad(guesses, (0, 1))
    table[-1, -1] = 1
    text = np.array([*(word for x in sentences for word in (len(guesses), *x)), len(guesses)])
    pairs = sum(
        table[part[:-1]].T @ table[part[1:]]
        for part in (text[i : i + _AT_ONCE + 1] for i in range(0, len(text), _AT_ONCE))
    )
    single = _shares(np.sum(pairs, axis=0, keepdims=True) + 0.01)
    theta = zero_weights(vocabulary)
    theta[: side**3] = np.tile(np.log(_shares(pairs + 2 * single) / single).ravel(), side)
    frequencies = np.maximum(np.bincount(text), 1) / len(text)
    for column, (word, tag) in vocabulary.word_features().items():
        theta[side**3 + column] = np.log((guesses[word, tag] + 1e-9) * frequencies[word])
    return theta
