"""N(x) as a graph of words, in which each string of the neighborhood is exactly one path."""

from collections.abc import Iterator, Sequence

NEIGHBORHOODS = ("length", "delortrans1", "trans1", "del1word", "del1subseq")
METHODS = (*NEIGHBORHOODS, "em")

# A state is (how many of x's words are behind it, how it got there). Every arc leads to a greater state.
UNEDITED, SWAPPING, EDITED = range(3)
State = tuple[int, int]
Arc = tuple[State, int, State]  # from, word, to
START: State = (0, UNEDITED)


def _deletions(x: Sequence[int], neighborhood: str | None) -> Iterator[tuple[int, int]]:
    """Stretches i to j. If x[i] = x[j], the stretch one further on leaves the same string, and stands for it."""
    longest = {"del1word": 1, "delortrans1": 1, "del1subseq": len(x) - 1}.get(neighborhood or "", 0)
    for i in range(len(x)):
        for j in range(i + 1, min(i + longest, len(x)) + 1):
            if j == len(x) or x[i] != x[j]:
                yield i, j


def word_graph(x: Sequence[int], neighborhood: str | None) -> tuple[list[Arc], list[State]]:
    """The arcs, in order, and the final states of an edit neighborhood of `x`. With None, it holds `x` alone."""
    n = len(x)
    arcs = [((i, UNEDITED), x[i], (i + 1, UNEDITED)) for i in range(n)]
    finals = [(n, UNEDITED), (n, EDITED)]
    if neighborhood is not None:
        arcs += [((i, EDITED), x[i], (i + 1, EDITED)) for i in range(2, n)]
    for i, j in _deletions(x, neighborhood):
        if j < n:
            arcs.append(((i, UNEDITED), x[j], (j + 1, EDITED)))
        else:
            finals.append((i, UNEDITED))
    if neighborhood in ("trans1", "delortrans1"):
        for i in range(n - 1):
            if x[i] != x[i + 1]:
                arcs += [((i, UNEDITED), x[i + 1], (i + 1, SWAPPING)), ((i + 1, SWAPPING), x[i], (i + 2, EDITED))]
    return sorted(arcs), finals
