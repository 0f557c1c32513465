"""One sum over a lattice of words and tags, which serves every neighborhood and EM.

    Z = Σ over paths x and their allowed tags y of  Π_i T[y_{i−2}, y_{i−1}, y_i] · e[x_i, y_i]

A node knows the tag sets of its last two words, so an arc costs |A| · |B| · |C| products and not the cube of all tags.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values_neighbor_tagger import optional_module
from .neighborhoods import START, Arc, State

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
# A graph: its arcs in order, and its sums. Each sum has a coefficient, and the final states of the paths that it takes.
Graph = tuple[Sequence[Arc], Sequence[tuple[float, Sequence[State]]]]

_compiled = optional_module("numba", "induce").njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


class Allowed(NamedTuple):
    """Word w may take `tags[starts[w] : starts[w + 1]]`. An index into `tags` is an *entry*.

    The last word stands for the edges of a sentence, and takes only the last tag.
    """

    starts: Ints
    tags: Ints

    @classmethod
    def of(cls, tag_sets: Iterable[Sequence[int]], edge: int) -> "Allowed":
        sets = [*tag_sets, [edge]]
        return cls(np.cumsum([0, *map(len, sets)]), np.array([tag for tags in sets for tag in tags]))

    @property
    def words(self) -> Ints:
        """The word of each entry."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))


class Lattice:
    """Graphs of words, with each state split by the two words before it.

    Attributes:
        graphs: [graphs + 1, 3], where each one's nodes, arcs and finals start. It numbers its own nodes from 0.
        nodes: [nodes, 2], the last two words.
        arcs: [arcs, 2], from and to. Those into a node stand together, and before those out of it.
        finals: [finals, 2], a node and the sum that it belongs to.
    """

    def __init__(self, graphs: Iterable[Graph], allowed: Allowed) -> None:
        self.allowed = allowed
        edge = len(allowed.starts) - 2
        nodes, arcs, finals, bounds = array("i"), array("i"), array("i"), [(0, 0, 0)]
        coefficients: list[float] = []
        for word_arcs, sums in graphs:
            into = defaultdict(list)
            for source, word, target in word_arcs:
                into[target].append((source, word))
            split, count = {START: {(edge, edge): 0}}, 1
            nodes.extend((edge, edge))
            for target in sorted(into):
                sources = defaultdict(list)
                for source, word in into[target]:
                    for (_, last), node in split.get(source, {}).items():
                        sources[last, word].append(node)
                split[target] = {words: count + i for i, words in enumerate(sources)}
                for words, before in sources.items():
                    nodes.extend(words)
                    for node in before:
                        arcs.extend((node, count))
                    count += 1
            for coefficient, states in sums:
                finals.extend(
                    n for s in states for node in split.get(s, {}).values() for n in (node, len(coefficients))
                )
                coefficients.append(coefficient)
            bounds.append((len(nodes) // 2, len(arcs) // 2, len(finals) // 2))
        self.graphs, self.coefficients = np.array(bounds), np.array(coefficients, dtype=np.float64)
        self.nodes, self.arcs, self.finals = (np.array(part).reshape(-1, 2) for part in (nodes, arcs, finals))

    def sum(self, trigrams: Floats, emissions: Floats) -> tuple[float, Floats, Floats]:
        """Σ c · ln Z over the sums, and its gradients by ln T [tags, tags, tags] and by ln e [entries].

        Those are the expected counts of each trigram and entry, times c.
        """
        counts = np.zeros_like(trigrams), np.zeros_like(emissions)
        parts = self.graphs, self.nodes, self.arcs, self.finals, self.coefficients
        return _sum(*parts, *self.allowed, trigrams, emissions, *counts), *counts


@_compiled
def _forward(nodes: Any, arcs: Any, at: Any, starts: Any, tags: Any, trigrams: Any, emissions: Any) -> Any:
    """α(node)[b, c] = e[c] Σ over arcs and a of α(from)[a, b] T[a, b, c], kept as a sum of 1 and the log of a scale."""
    alpha, scales = np.zeros(at[-1]), np.zeros(len(nodes))
    alpha[0], first = 1, 0
    for node in range(1, len(nodes)):
        last, top = first, -np.inf
        while last < len(arcs) and arcs[last, 1] == node:
            top = max(top, scales[arcs[last, 0]])
            last += 1
        b0, b1 = starts[nodes[node, 0]], starts[nodes[node, 0] + 1]
        c0, c1 = starts[nodes[node, 1]], starts[nodes[node, 1] + 1]
        width, is_dense = c1 - c0, c1 - c0 == len(trigrams) - 1
        for source in arcs[first:last, 0]:
            factor, cell = np.exp(scales[source] - top), at[source]
            for a in range(starts[nodes[source, 0]], starts[nodes[source, 0] + 1]):
                for b in range(b0, b1):
                    weight, row = alpha[cell] * factor, trigrams[tags[a], tags[b]]
                    out = alpha[at[node] + (b - b0) * width :]
                    if is_dense and width > 1:  # the same, in a form that the compiler vectorises
                        for c in range(width):
                            out[c] += weight * row[c]
                    else:
                        for c in range(width):
                            out[c] += weight * row[tags[c0 + c]]
                    cell += 1
        total = 0.0
        for cell in range(at[node], at[node + 1], width):
            for c in range(width):
                alpha[cell + c] *= emissions[c0 + c]
                total += alpha[cell + c]
        for cell in range(at[node], at[node + 1]):
            alpha[cell] /= max(total, 1e-300)
        scales[node], first = top + np.log(max(total, 1e-300)), last
    return alpha, scales


@_compiled
def _finish(
    nodes: Any,
    finals: Any,
    coefficients: Any,
    at: Any,
    starts: Any,
    tags: Any,
    trigrams: Any,
    alpha: Any,
    scales: Any,
    counts: Any,
) -> Any:
    """Σ c · ln Z, with each path's step into the sentence's edge; and β, the gradient of that by α."""
    first = finals[0, 1]
    log_sums, beta = np.full(finals[-1, 1] + 1 - first, -np.inf), np.zeros(len(alpha))
    for is_summed in (False, True):
        for node, number in finals:
            share = coefficients[number] * np.exp(scales[node] - log_sums[number - first]) if is_summed else 0.0
            cell, total = at[node], 1e-300
            for a in tags[starts[nodes[node, 0]] : starts[nodes[node, 0] + 1]]:
                for b in tags[starts[nodes[node, 1]] : starts[nodes[node, 1] + 1]]:
                    total += alpha[cell] * trigrams[a, b, -1]
                    beta[cell] += share * trigrams[a, b, -1]
                    counts[a, b, -1] += share * alpha[cell] * trigrams[a, b, -1]
                    cell += 1
            if not is_summed:
                log_sums[number - first] = np.logaddexp(log_sums[number - first], scales[node] + np.log(total))
    return (coefficients[first : first + len(log_sums)] * log_sums).sum(), beta


@_compiled
def _sum(
    graphs: Any,
    all_nodes: Any,
    all_arcs: Any,
    all_finals: Any,
    coefficients: Any,
    starts: Any,
    tags: Any,
    trigrams: Any,
    emissions: Any,
    trigram_counts: Any,
    entry_counts: Any,
) -> Any:
    value = 0.0
    for g in range(len(graphs) - 1):
        nodes, arcs = all_nodes[graphs[g, 0] : graphs[g + 1, 0]], all_arcs[graphs[g, 1] : graphs[g + 1, 1]]
        at = np.zeros(len(nodes) + 1, np.int64)  # where each node's table of two tags starts
        for node, (b, c) in enumerate(nodes):
            at[node + 1] = at[node] + (starts[b + 1] - starts[b]) * (starts[c + 1] - starts[c])
        alpha, scales = _forward(nodes, arcs, at, starts, tags, trigrams, emissions)
        finals = all_finals[graphs[g, 2] : graphs[g + 1, 2]]
        own, beta = _finish(nodes, finals, coefficients, at, starts, tags, trigrams, alpha, scales, trigram_counts)
        value += own
        done = 0
        for source, node in arcs[::-1]:
            b0, b1 = starts[nodes[node, 0]], starts[nodes[node, 0] + 1]
            c0, c1 = starts[nodes[node, 1]], starts[nodes[node, 1] + 1]
            width, is_dense = c1 - c0, c1 - c0 == len(trigrams) - 1
            if node != done:  # its β is complete, and from here on includes its own emission
                done = node
                for cell in range(at[node], at[node + 1], width):
                    for c in range(width):
                        entry_counts[c0 + c] += alpha[cell + c] * beta[cell + c]
                        beta[cell + c] *= emissions[c0 + c]
            factor, cell = np.exp(scales[source] - scales[node]), at[source]
            for a in range(starts[nodes[source, 0]], starts[nodes[source, 0] + 1]):
                for b in range(b0, b1):
                    row, counts = trigrams[tags[a], tags[b]], trigram_counts[tags[a], tags[b]]
                    after, weight, total = beta[at[node] + (b - b0) * width :], alpha[cell] * factor, 0.0
                    if is_dense and width > 1:
                        for c in range(width):
                            total += row[c] * after[c]
                            counts[c] += weight * row[c] * after[c]
                    else:
                        for c in range(width):
                            flow = row[tags[c0 + c]] * after[c]
                            total += flow
                            counts[tags[c0 + c]] += weight * flow
                    beta[cell] += total * factor
                    cell += 1
    return value
