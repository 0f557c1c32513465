"""Both decoders against brute force."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from neighbor_tagger import decode_dp, decode_marginal

NAMES = ["O", "B-a", "I-a", "B-b", "I-b"]


def is_well_formed(tags):
    return all(not tag.startswith("I-") or before[2:] == tag[2:] for before, tag in pairwise(["O", *tags]))


def random_marginals(generator, length, size):
    return generator.dirichlet(np.full(size, generator.choice([0.1, 1.0])), length)


def all_copies(length, neighbors):
    """Every tag sequence of this length that pieces of the neighbors make, with the fewest pieces that make it."""
    pieces = {tuple(n[i:j]) for n in neighbors for i in range(len(n)) for j in range(i + 1, len(n) + 1)}
    by_length = [{(): 0}]
    for t in range(1, length + 1):
        made = {}
        for piece in (piece for piece in pieces if len(piece) <= t):
            for prefix, count in by_length[t - len(piece)].items():
                made[prefix + piece] = min(made.get(prefix + piece, length), count + 1)
        by_length.append(made)
    return by_length[length]


@pytest.mark.parametrize("well_formed", [True, False])
def test_marginal_decoding_equals_brute_force(well_formed):
    generator = np.random.default_rng(0)
    for _ in range(200):
        marginals = random_marginals(generator, generator.integers(1, 6), len(NAMES))
        allowed = [tags for tags in product(NAMES, repeat=len(marginals)) if not well_formed or is_well_formed(tags)]
        best = max(allowed, key=lambda tags: np.prod([p[NAMES.index(t)] for p, t in zip(marginals, tags, strict=True)]))
        assert decode_marginal(marginals, NAMES, well_formed=well_formed) == list(best)


@pytest.mark.parametrize("well_formed", [True, False])
def test_dp_equals_brute_force(well_formed):
    generator = np.random.default_rng(1)
    for _ in range(400):
        marginals = random_marginals(generator, generator.integers(1, 6), len(NAMES))
        neighbors = [
            generator.choice(NAMES, generator.integers(1, 5)).tolist() for _ in range(generator.integers(1, 4))
        ]
        segment_cost = generator.choice([0, 0.1, 0.4, 2.0])

        def cost(tags, count, marginals=marginals, segment_cost=segment_cost):
            return count * segment_cost + sum(1 - p[NAMES.index(t)] for p, t in zip(marginals, tags, strict=True))

        copies = all_copies(len(marginals), neighbors)
        costs = [cost(tags, count) for tags, count in copies.items() if not well_formed or is_well_formed(tags)]
        if not costs:
            with pytest.raises(ValueError, match="well-formed"):
                decode_dp(marginals, NAMES, neighbors, segment_cost=segment_cost)
            continue
        tags, pieces = decode_dp(marginals, NAMES, neighbors, segment_cost=segment_cost, well_formed=well_formed)
        assert cost(tags, len(pieces)) == pytest.approx(min(costs))
        assert is_well_formed(tags) or not well_formed
        assert [tag for p in pieces for tag in neighbors[p.neighbor][p.neighbor_start :][: p.end - p.start]] == tags


def test_gold_tags_give_the_oracle():
    gold = ["B-a", "I-a", "O", "B-b", "O"]
    tags, pieces = decode_dp(gold, NAMES, [["O", "B-a", "I-a", "O"], ["B-b", "O", "O"]], segment_cost=0.1)
    assert tags == decode_marginal(gold, NAMES) == gold
    assert [(p.start, p.end, p.neighbor, p.neighbor_start) for p in pieces] == [(0, 3, 0, 1), (3, 5, 1, 0)]


def test_500_labels():
    generator = np.random.default_rng(2)
    names = ["O", *(f"{prefix}-{i}" for i in range(500) for prefix in "BI")]
    gold = [tag for i in generator.integers(500, size=40) for tag in (f"B-{i}", f"I-{i}", "O")]
    marginals = random_marginals(generator, len(gold), len(names)) * 0.4
    marginals[np.arange(len(gold)), [names.index(tag) for tag in gold]] += 0.6
    marginals[0] = np.roll(marginals[0], 1) * 0.7 + marginals[0] * 0.3  # its best tag is now an I-
    assert decode_marginal(torch.tensor(marginals, requires_grad=True), names) == gold
    assert decode_dp(marginals, names, [[f"B-{i}", f"I-{i}", "O"] for i in range(500)], segment_cost=0.05)[0] == gold


def test_no_words():
    assert decode_marginal([], NAMES) == []
    assert decode_dp([], NAMES, [["O"]]) == ([], [])


@pytest.mark.parametrize(
    ("marginals", "neighbors", "message"),
    [
        (np.ones((2, 3)) / 3, [["O"]], "shape"),
        (-np.ones((2, 5)), [["O"]], "softmax"),
        (["O"], [["B-c"]], "B-c"),
        (["O"], [], "at least one neighbor"),
    ],
)
def test_bad_arguments(marginals, neighbors, message):
    with pytest.raises(ValueError, match=message):
        decode_dp(marginals, NAMES, neighbors)
