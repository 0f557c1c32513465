"""The lattice sum, against enumerating every string and every tagging."""

import math
from itertools import islice, pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from neighbor_tagger.contrastive.decoding import posteriors, viterbi
from neighbor_tagger.contrastive.dictionary import TagDictionary
from neighbor_tagger.contrastive.estimation import Objective, em_steps, levelled, split_weights, zero_weights
from neighbor_tagger.contrastive.features import Vocabulary, properties
from neighbor_tagger.contrastive.neighborhoods import NEIGHBORHOODS

DICTIONARY = TagDictionary({"a": ["X"], "Ba": ["X", "Z"], "other": ["Y"]})  # "c-1" takes any
WORDS = ["a", "Ba", "c-1"]


def texts(longest):
    return st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=longest).map(tuple), min_size=1, max_size=3)


def neighbors(x, name, words):
    n = len(x)
    deleted = {x[:i] + x[i + 1 :] for i in range(n)}
    swapped = {(*x[:i], x[i + 1], x[i], *x[i + 2 :]) for i in range(n - 1)}
    stretches = {x[:i] + x[j:] for i in range(n) for j in range(i + 1, n + 1) if j - i < n}
    kinds = {"del1word": deleted, "trans1": swapped, "delortrans1": deleted | swapped, "del1subseq": stretches}
    return set(product(words, repeat=n)) if name == "length" else {x} | kinds[name]


def taggings(x, vocabulary, spelling):
    """Each allowed y, with the indices of θ that f(x, y) counts."""
    for y in product(*map(DICTIONARY.allowed, x)):
        tags = (3, 3, *y, 3)
        trigrams = [16 * a + 4 * b + c for a, b, c in zip(tags, tags[1:], tags[2:], strict=False)]
        features = [(name, tag) for word, tag in zip(x, y, strict=True) for name in properties(word, spelling)]
        yield y, trigrams + [64 + vocabulary.features[feature] for feature in features]


def setup(seed, spelling):
    vocabulary = Vocabulary(WORDS, DICTIONARY, spelling)
    return vocabulary, np.random.default_rng(seed).normal(0, 2, len(zero_weights(vocabulary)))


@pytest.mark.parametrize("name", NEIGHBORHOODS)
@settings(max_examples=30)
@given(text=texts(5), seed=st.integers(0, 99), spelling=st.booleans())
@example(text=[("Ba",), ("Ba",), ("a", "a", "a"), ("a", "Ba", "a", "Ba", "a")], seed=0, spelling=False)
def test_the_sum_and_its_gradient(name, text, seed, spelling):
    text = [x[:4] for x in text] if name == "length" else text
    vocabulary, weights = setup(seed, spelling)
    theta, words = torch.tensor(weights, requires_grad=True), {word for x in text for word in x}

    def log_sum(strings):
        rows = [np.bincount(f, minlength=len(theta)) for x in strings for _, f in taggings(x, vocabulary, spelling)]
        return (torch.tensor(np.array(rows)).double() @ theta).logsumexp(0)

    expected = sum(log_sum([x]) - log_sum(neighbors(x, name, words)) for x in text)
    expected.backward()
    value, gradient = Objective(vocabulary.encode(text), vocabulary, name)(weights)
    assert value == pytest.approx(expected.item(), abs=1e-8)
    np.testing.assert_allclose(gradient, theta.grad, atol=1e-8)


@settings(max_examples=40)
@given(text=texts(5), seed=st.integers(0, 99))
def test_viterbi_and_posteriors(text, seed):
    vocabulary, theta = setup(seed, True)
    encoded, weights, expected = vocabulary.encode(text), split_weights(theta, vocabulary), []
    for x, numbers in zip(text, encoded, strict=True):
        u = {y: math.exp(theta[f].sum()) for y, f in taggings(x, vocabulary, True)}
        best = tuple(vocabulary.allowed.tags[viterbi(numbers, vocabulary.allowed, *weights)])
        assert u[best] == pytest.approx(max(u.values()))
        expected += [[sum(u[y] for y in u if y[i] == tag) / sum(u.values()) for tag in range(3)] for i in range(len(x))]
    np.testing.assert_allclose(posteriors(encoded, vocabulary.allowed, *weights), expected, atol=1e-9)


@settings(max_examples=30)
@given(text=texts(9))
def test_unsmoothed_em_never_lowers_the_likelihood(text):
    vocabulary = Vocabulary(WORDS, DICTIONARY, False)
    steps = islice(em_steps(Objective(vocabulary.encode(text), vocabulary, None), 0), 25)
    values = [value for value, _ in steps]
    assert values[0] < values[-1] <= 1e-9
    assert all(after >= before - 1e-9 for before, after in pairwise(values))


def test_a_long_sentence_with_large_weights_stays_finite():
    vocabulary, theta = setup(0, False)
    for name in NEIGHBORHOODS:
        value, gradient = Objective(vocabulary.encode([WORDS * 66]), vocabulary, name)(theta * 8)
        assert -np.inf < value <= 1e-6
        assert np.isfinite(gradient).all()


@pytest.mark.parametrize("spelling", [False, True])
def test_levelling_evens_each_words_tags_and_keeps_all_else(spelling):
    vocabulary, theta = setup(0, spelling)
    even, changed = levelled(theta, vocabulary), []
    for word in WORDS:
        own = [64 + vocabulary.features[properties(word, False)[0], tag] for tag in DICTIONARY.allowed(word)]
        np.testing.assert_allclose(np.exp(even[own]), np.exp(theta[own]).mean())
        changed += own
    np.testing.assert_array_equal(np.delete(even, changed), np.delete(theta, changed))
