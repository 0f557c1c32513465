"""Smith and Eisner's two experiments on EWT, the default recipe of `induce`, and the speed of the lattice sum."""

import statistics
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from data import Bench, f1, plot, print_table, timed

from neighbor_tagger import BertForNeighborTokenCopy, Example, InducedTagger, confident_examples, induce
from neighbor_tagger.contrastive.dictionary import TagDictionary, dictionary_of
from neighbor_tagger.contrastive.estimation import Objective, split_weights, zero_weights
from neighbor_tagger.contrastive.features import Vocabulary
from neighbor_tagger.contrastive.induction import ADDED_COUNTS, DEV_WORDS, VARIANCES, sentences_of, trials
from neighbor_tagger.contrastive.neighborhoods import METHODS

SIZES = (12_000, 24_000, 48_000, 96_000)
THINNED = (("length", False), ("length", True), ("delortrans1", False), ("delortrans1", True), ("em", False))


def first_words(examples: Sequence[Example], count: int) -> list[Example]:
    totals = accumulate(len(example.offsets) for example in examples)
    return [example for example, total in zip(examples, totals, strict=True) if total <= count]


def treebank(bench: Bench, column: str) -> tuple[list[Example], list[Example], dict[str, set[str]]]:
    """Train, dev, and the dictionary of the whole treebank."""
    train, dev, test = (bench.read(f"ewt/{name}.conllu", tag_column=column) for name in ("train", "dev", "test"))
    return train, dev, dictionary_of([*train, *dev, *test])


def accuracies(tags: Sequence[str], text: Sequence[Example], dictionary: dict[str, set[str]]) -> list[float]:
    """On ambiguous words, and on all."""
    gold = [pair for example in text for pair in zip(example.words, example.tags, strict=True)]
    is_right = np.array([found == tag for found, (_, tag) in zip(tags, gold, strict=True)])
    return [100 * is_right[[len(dictionary.get(word, "??")) > 1 for word, _ in gold]].mean(), 100 * is_right.mean()]


def tags_of(tagger: InducedTagger | BertForNeighborTokenCopy, text: Sequence[Example]) -> list[str]:
    return [tag for result in tagger.tag([example.words for example in text]) for tag in result.tags]


def _run(
    text: Sequence[Example], dev: Sequence[Example], words: dict[str, set[str]], method: str, spelling: bool
) -> list[list[float]]:
    """For each smoothing, the objective on dev and the two accuracies. The weights start at 0."""
    dictionary, grid = TagDictionary(words), ADDED_COUNTS if method == "em" else VARIANCES
    parts = [sentences_of([e.words for e in part], dictionary) for part in (text, first_words(dev, DEV_WORDS))]
    found = trials(parts[0], parts[1], dictionary, {"method": method, "spelling": spelling}, grid)
    return [[trial.objective, *accuracies(tags_of(trial.tagger, text), text, words)] for trial in found]


def neighborhoods(bench: Bench) -> None:
    """XPOS accuracy on ambiguous words: with the selected smoothing, and in brackets with the best."""
    train, dev, words = treebank(bench, "xpos")
    runs = {
        method: [
            bench.once(f"induce-{method}-{n}", partial(_run, first_words(train, n), dev, words, method, False))
            for n in SIZES
        ]
        for method in METHODS
    }
    kinds = {
        "selected smoothing": {method: [max(run)[1] for run in own] for method, own in runs.items()},
        "best smoothing": {method: [max(row[1] for row in run) for run in own] for method, own in runs.items()},
    }
    print_table(
        ["method", *(f"{n // 1000}K" for n in SIZES)],
        (
            [m.upper(), *(f"{a:.1f} ({b:.1f})" for a, b in zip(*(k[m] for k in kinds.values()), strict=True))]
            for m in METHODS
        ),
    )
    with plot(bench, "induction", panels=2) as panels:
        for axes, (title, lines) in zip(panels, kinds.items(), strict=True):
            for method, scores in lines.items():
                axes.plot([f"{n // 1000}K" for n in SIZES], scores, marker="o", label=method.upper())
            axes.set(title=title, xlabel="words of text", ylabel="accuracy on ambiguous words", ylim=(0, 85))


def stretches(bench: Bench) -> None:
    """LENGTH and EM as above, on each consecutive 24,000 words of train."""
    train, dev, words = treebank(bench, "xpos")
    rows: list[list[float]] = []
    while len(text := first_words(train, 24_000)) < len(train):
        runs = (
            bench.once(f"stretch-{method}-{len(rows)}", partial(_run, text, dev, words, method, False))
            for method in ("length", "em")
        )
        length, em = (max(run)[1] for run in runs)
        rows.append([length, em, length - em])
        train = train[len(text) :]
    columns = zip(("LENGTH", "EM", "difference"), *rows, strict=True)
    print_table(["", *range(1, len(rows) + 1), "mean"], ([name, *own, statistics.mean(own)] for name, *own in columns))


def thinned(bench: Bench) -> None:
    """UPOS accuracy on all of 24,000 words, with the best smoothing."""
    train, dev, words = treebank(bench, "upos")
    text = first_words(train, 24_000)
    counts = Counter(word for example in text for word in example.words)
    kept: dict[str, Any] = {
        "all words": words,
        "first 500 sentences": {word for example in text[:500] for word in example.words},
        "seen twice": [word for word in counts if counts[word] >= 2],
        "seen three times": [word for word in counts if counts[word] >= 3],
    }

    def best(method: str, spelling: bool, name: str) -> float:
        measure = partial(_run, text, dev, {word: words[word] for word in kept[name]}, method, spelling)
        return max(row[2] for row in bench.once(f"thinned-{method}-{spelling}-{name}", measure))

    rows = ([m.upper() + ", spelling" * s, *(best(m, s, name) for name in kept)] for m, s in THINNED)
    print_table(["dictionary", *kept], rows)


def induced(bench: Bench) -> None:
    """The default recipe on 24,000 words (XPOS), scored on those and on dev, which it never sees."""
    train, dev, words = treebank(bench, "xpos")
    text = first_words(train, 24_000)

    def measure() -> list[list[Any]]:
        model, unlabelled = BertForNeighborTokenCopy.from_encoder(), [example.words for example in text]
        teacher, seconds = timed(lambda: induce(unlabelled, words, encoder=model))
        _, more = timed(lambda: model.add_examples(confident_examples(teacher, unlabelled, model), adapt=True))
        both: dict[str, Any] = {"`induce`": (teacher, seconds), "its copy tagger": (model, more)}
        return [
            [name, *accuracies(tags_of(one, text), text, words), f1(one, dev[::2]), s]
            for name, (one, s) in both.items()
        ]

    print_table(["", "ambiguous words", "all words", "all words of dev", "seconds"], bench.once("induced", measure))


def _dense_objective(theta: np.ndarray, sentences: list[list[int]], vocabulary: Vocabulary) -> float:
    """LENGTH's objective and its gradient in torch, over all tag triples, in batches of sentences of one length."""
    allowed, side = vocabulary.allowed, vocabulary.num_tags + 1
    trigrams, scores = (
        torch.tensor(part, dtype=torch.float32, requires_grad=True) for part in split_weights(theta, vocabulary)
    )
    table = torch.zeros(len(allowed.starts) - 1, side).index_put(
        (torch.tensor(allowed.words), torch.tensor(allowed.tags)), scores.exp()
    )
    table = torch.cat([table[:-2], table[:-2].sum(0, keepdim=True)])
    steps, value = trigrams.exp(), torch.zeros(())
    for length in {len(x) for x in sentences}:
        rows = torch.tensor([*(x for x in sentences if len(x) == length), [vocabulary.any_word] * length])
        alpha, logs = torch.zeros(len(rows), side, side), torch.zeros(len(rows))
        alpha[:, -1, -1] = 1
        for words in rows.T:
            alpha = torch.einsum("nab,abc->nbc", alpha, steps) * table[words][:, None]
            total = alpha.sum((1, 2))
            alpha, logs = alpha / total[:, None, None], logs + total.log()
        logs = logs + (alpha * steps[:, :, -1]).sum((1, 2)).log()
        value = value + (logs[:-1] - logs[-1]).sum()
    value.backward()
    return value.item()


def lattice(bench: Bench) -> None:
    """Milliseconds for one value and gradient of LENGTH, of which training takes about a hundred."""
    train, _, words = treebank(bench, "xpos")
    dictionary, rows = TagDictionary(words), []
    for size in SIZES:
        text = sentences_of([example.words for example in first_words(train, size)], dictionary)
        vocabulary = Vocabulary([word for x in text for word in x], dictionary, False)
        sentences, theta = vocabulary.encode(text), zero_weights(vocabulary)
        objective = Objective(sentences, vocabulary, "length")
        ours = statistics.median(timed(partial(objective, theta))[1] for _ in range(5))
        value, dense = timed(partial(_dense_objective, theta, sentences, vocabulary))
        if not np.isclose(value, objective(theta)[0], rtol=1e-4):
            raise RuntimeError("The dense sum has another value.")
        whole = timed(partial(induce, text, words, smoothing=1.0, encoder=None))[1]
        rows.append([f"{size:,}", 1000 * ours, 1000 * dense, dense / ours, whole])
    print_table(["words", "allowed tags, ms", "all triples, ms", "ratio", "training with σ² = 1, s"], rows)


PARTS = (neighborhoods, stretches, thinned, induced, lattice)
