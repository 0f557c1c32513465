"""Fitting θ, the log weights of the trigrams followed by those of the other features: by contrast, or by EM."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..values_neighbor_tagger import optional_module
from .features import Vocabulary
from .lattice import Floats, Graph, Lattice
from .neighborhoods import UNEDITED, word_graph

MOST_ITERATIONS = 100
LEVELLING_ROUNDS, _SHORT_RUN = 6, 30  # and the iterations of each
_TOLERANCE = 1e-5  # of the objective, as a share of it: an iteration that gains less is the last
_RARE = 3  # occurrences

Sentences = Sequence[Sequence[int]]


def split_weights(theta: Floats, vocabulary: Vocabulary) -> tuple[Floats, Floats]:
    """The score of each trigram [tags + 1, tags + 1, tags + 1], and of each entry."""
    side = vocabulary.num_tags + 1
    return theta[: side**3].reshape(side, side, side), vocabulary.matrix @ theta[side**3 :]


def zero_weights(vocabulary: Vocabulary) -> Floats:
    return np.zeros((vocabulary.num_tags + 1) ** 3 + len(vocabulary.features))


def _graphs(sentences: Sentences, neighborhood: str | None, sign: int) -> Iterator[Graph]:
    for x, count in Counter(map(tuple, sentences)).items():
        arcs, finals = word_graph(x, neighborhood)
        yield arcs, [(sign * count, finals)]


class Objective:
    """Σ_i ln [ Σ_y u(x_i, y) / Σ_{x in N(x_i)} Σ_y u(x, y) ], or with no neighborhood just the numerators.

    LENGTH's strings are over the words of `sentences` and of `others`.
    """

    def __init__(
        self, sentences: Sentences, vocabulary: Vocabulary, neighborhood: str | None, others: Sentences = ()
    ) -> None:
        self.vocabulary = vocabulary

        def graphs() -> Iterator[Graph]:
            yield from _graphs(sentences, None, 1)
            if neighborhood == "length":  # one chain of "any word" serves every length
                lengths = Counter(map(len, sentences))
                arcs, _ = word_graph([vocabulary.any_word] * max(lengths), None)
                yield arcs, [(-count, [(length, UNEDITED)]) for length, count in lengths.items()]
            elif neighborhood is not None:
                yield from _graphs(sentences, neighborhood, -1)

        self.lattice = Lattice(graphs(), vocabulary.allowed)
        self._is_used = np.isin(vocabulary.allowed.words, [word for x in (*sentences, *others) for word in x])

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        vocabulary, tags = self.vocabulary, self.vocabulary.allowed.tags
        trigrams, emissions = (np.exp(scores.clip(-200, 200)) for scores in split_weights(theta, vocabulary))
        used = emissions * self._is_used
        totals = np.bincount(tags, used) + 1e-300
        emissions[vocabulary.any_entries] = totals[:-1]
        value, trigram_counts, entry_counts = self.lattice.sum(trigrams, emissions)
        entry_counts += np.append(entry_counts[vocabulary.any_entries], 0)[tags] * used / totals[tags]
        return value, np.concatenate([trigram_counts.ravel(), entry_counts @ vocabulary.matrix])


def step_sizes(sentences: Sentences, vocabulary: Vocabulary, theta: Floats) -> Floats:
    """The unit in which L-BFGS moves each weight: 1 / √(1 + n / 3), where n is the feature's expected count.

    The objective bends about n times as sharply along it, so in equal units the frequent features hold back the rest.
    With spelling, a rare unlisted word's own weights stay as they are: they would explain it in its spelling's place.
    """
    sizes = (1 + Objective(sentences, vocabulary, None)(theta)[1] / _RARE) ** -0.5
    counts = Counter(word for x in sentences for word in x)
    own = sizes[-len(vocabulary.features) :]
    for column, (word, _) in vocabulary.word_features().items():
        own[column] *= counts[word] >= _RARE or word not in vocabulary.spelt
    return sizes


def contrast(objective: Objective, variance: float, centre: Floats, sizes: Floats, rounds: int = 0) -> Floats:
    """Maximise the objective − |θ − centre|² / 2σ² by L-BFGS, from θ = centre, in steps of these `sizes`.

    Before the full run come `rounds` short ones, each followed by `levelled`.
    """
    minimize = optional_module("scipy.optimize", "induce").minimize

    def run(start: Floats, iterations: int) -> Floats:
        def loss(steps: Floats) -> tuple[float, Floats]:
            theta = start + steps * sizes
            (value, gradient), offset = objective(theta), theta - centre
            return np.square(offset).sum() / (2 * variance) - value, (offset / variance - gradient) * sizes

        options = {"maxiter": iterations, "ftol": _TOLERANCE, "maxcor": 5}
        return start + minimize(loss, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options).x * sizes

    theta = centre
    for _ in range(rounds):
        theta = levelled(run(theta, _SHORT_RUN), objective.vocabulary)
    return run(theta, MOST_ITERATIONS)


def levelled(theta: Floats, vocabulary: Vocabulary) -> Floats:
    """θ with each word's weights made equal across its tags, and their exponentials' sum kept.

    A word takes a tag early, while the trigrams know little. This lets it choose again by what they have learnt.
    """
    own = vocabulary.word_features()
    columns = len(theta) - len(vocabulary.features) + np.array(list(own))
    words = np.array([word for word, _ in own.values()])
    sums, even = np.bincount(words, np.exp(theta[columns].clip(-200, 200))), theta.copy()
    even[columns] = np.log(sums[words] / np.bincount(words)[words])
    return even


def hmm_weights(counts: Floats, vocabulary: Vocabulary, added: float) -> Floats:
    """ln p(tag | the two before) and ln p(word | tag), from counts laid out as θ is, with `added` to each."""
    side, counts = vocabulary.num_tags + 1, counts + max(added, 1e-80)
    trigrams, words = counts[: side**3].reshape(-1, side), counts[side**3 :]
    tags = vocabulary.allowed.tags[: len(words)]
    return np.log(np.append(trigrams / trigrams.sum(axis=1, keepdims=True), words / np.bincount(tags, words)[tags]))


def em_steps(likelihood: Objective, added: float) -> Iterator[tuple[float, Floats]]:
    """The log likelihood and the weights of a trigram HMM, from uniform. The vocabulary must be without spelling."""
    counts, before = zero_weights(likelihood.vocabulary), -np.inf
    for _ in range(MOST_ITERATIONS):
        theta = hmm_weights(counts, likelihood.vocabulary, added)
        value, counts = likelihood(theta)
        yield value, theta
        if abs(value - before) < _TOLERANCE * abs(value):
            return
        before = value
