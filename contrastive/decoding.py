"""The best tags of a sentence, and how probable each tag is."""

from collections.abc import Sequence

import numpy as np

from .lattice import Allowed, Floats, Ints, Lattice
from .neighborhoods import word_graph


def viterbi(x: Sequence[int], allowed: Allowed, trigrams: Floats, scores: Floats) -> list[int]:
    """The entries with the highest total of `trigrams` and `scores`."""
    edge = len(allowed.starts) - 2
    entries = [slice(allowed.starts[word], allowed.starts[word + 1]) for word in (edge, edge, *x, edge)]
    tags = [allowed.tags[own] for own in entries]
    best, pointers = np.zeros((1, 1)), []
    for a, b, c, own in zip(tags, tags[1:], tags[2:], entries[2:], strict=False):
        paths = best[:, :, None] + trigrams[a[:, None, None], b[:, None], c]
        pointers.append(paths.argmax(axis=0))
        best = paths.max(axis=0) + scores[own]
    choices = [0, int(best.argmax())]  # from the end backwards
    for pointer in pointers[:1:-1]:
        choices.append(int(pointer[choices[-1], choices[-2]]))
    return [own.start + choice for own, choice in zip(entries[2:-1], choices[:0:-1], strict=True)]


def posteriors(sentences: Sequence[Sequence[int]], allowed: Allowed, trigrams: Floats, scores: Floats) -> Floats:
    """p(tag | sentence) for the words of all `sentences` [words, tags]: expected counts, with no two words alike."""
    words = [*(word for x in sentences for word in x), len(allowed.starts) - 2]
    entries: Ints = np.concatenate([np.arange(allowed.starts[word], allowed.starts[word + 1]) for word in words])
    apart = Allowed(np.cumsum([0, *np.diff(allowed.starts)[words]]), allowed.tags[entries])
    ends = np.cumsum([len(x) for x in sentences]).tolist()
    graphs = (word_graph(range(end - len(x), end), None) for x, end in zip(sentences, ends, strict=True))
    lattice = Lattice(((arcs, [(1, finals)]) for arcs, finals in graphs), apart)
    table = np.zeros((len(words), len(trigrams)))
    table[apart.words, apart.tags] = lattice.sum(np.exp(trigrams), np.exp(scores[entries]))[2]
    return table[:-1, :-1].clip(0, 1)
