"""Learning from few examples, beside fine-tuning: CrossNER, WNUT-17, other languages, and F1 by number of examples."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from classifier import Classifier
from data import DEFAULT_ENCODER, DEVICE, DOMAINS, Bench, f1, plot, print_table, teach, timed

from neighbor_tagger import Example

SIZES = (5, 10, 20, 50, 100, 200)
CURVE_DEV = 200  # sentences
LARGE_ENCODER = "dslim/bert-large-NER"


def fine_tuned(train: Sequence[Example], encoder: str = DEFAULT_ENCODER, **tests: Sequence[Example]) -> dict[str, Any]:
    """The training time, and the scores on each of `tests`."""
    classifier = Classifier(encoder, sorted({label for example in train for label in example.labels}))
    classifier.model.to(DEVICE)
    seconds = timed(lambda: classifier.fine_tune(train))[1]
    return {"seconds": seconds, **{name: classifier.scores(test) for name, test in tests.items()}}


def fine_tuned_on(bench: Bench, domain: str) -> dict[str, Any]:
    train, dev, test = (bench.read(f"crossner/{domain}/{split}.txt") for split in ("train", "dev", "test"))
    return bench.once(f"crossner-{domain}-classifier", partial(fine_tuned, train, dev=dev[:CURVE_DEV], test=test))


def adapted(train: Sequence[Example], test: Sequence[Example], **settings: Any) -> dict[str, float]:
    """The time runs from loading the encoder to the end of `adapt`."""
    model, seconds = timed(partial(teach, train, **settings))
    return {"adapted": f1(model, test), "seconds": seconds}


def copied(train: Sequence[Example], test: Sequence[Example], encoder: str = DEFAULT_ENCODER) -> dict[str, float]:
    return {**adapted(train, test, encoder=encoder), "unfitted": f1(teach(train, encoder, adapt=False), test)}


def _by_domain(bench: Bench, title: str, measure: Callable[..., dict[str, float]]) -> None:
    """A table of what `measure` gives for each CrossNER domain, from its train and test sets."""
    results = [measure(d, *(bench.read(f"crossner/{d}/{split}.txt") for split in ("train", "test"))) for d in DOMAINS]
    rows = {name: [result[name] for result in results] for name in results[0]}
    print_table([title, *DOMAINS, "mean"], ([name, *row, statistics.mean(row)] for name, row in rows.items()))


def _named(result: dict[str, float]) -> dict[str, float]:
    return {
        "F1, not adapted": result["unfitted"],
        "F1, adapted": result["adapted"],
        "seconds to load, add and adapt": result["seconds"],
    }


def crossner(bench: Bench) -> None:
    def measure(domain: str, train: list[Example], test: list[Example]) -> dict[str, float]:
        ours = bench.once(f"crossner-{domain}", partial(copied, train, test))
        alone = bench.once(f"crossner-{domain}-no-primer", partial(adapted, train, test, primer=False))
        peer = fine_tuned_on(bench, domain)
        return _named(ours) | {
            "F1, adapted, no primer": alone["adapted"],
            "seconds, no primer": alone["seconds"],
            "F1, fine-tuned": peer["test"]["argmax"],
            "F1, fine-tuned, well-formed": peer["test"]["well_formed"],
            "seconds to fine-tune": peer["seconds"],
        }

    _by_domain(bench, "CrossNER test", measure)


def large_encoder(bench: Bench) -> None:
    """As `crossner`, on an encoder of three times the size."""

    def measure(domain: str, train: list[Example], test: list[Example]) -> dict[str, float]:
        return _named(bench.once(f"large-{domain}", partial(copied, train, test, LARGE_ENCODER)))

    _by_domain(bench, LARGE_ENCODER, measure)


def wnut(bench: Bench) -> None:
    test = bench.read("wnut17/test.txt")

    def row(shots: int, adapt: bool) -> list[Any]:
        def measure(number: int) -> float:
            return f1(teach(bench.read(f"wnut17/support-{shots}shot/{number}.txt"), adapt=adapt), test)

        scores = [bench.once(f"wnut-{shots}-{adapt}-{i}", partial(measure, i)) for i in range(5)]
        return [f"{shots}-shot, {'adapted' if adapt else 'not adapted'}", *scores, statistics.mean(scores)]

    rows = (row(shots, adapt) for shots, adapt in ((1, False), (1, True), (5, True)))
    print_table(["WNUT-17 test F1", *(f"set {i}" for i in range(5)), "mean"], rows)


def nameless(examples: Sequence[Example]) -> list[Example]:
    return [replace(e, spans=tuple(span._replace(label=f"x{span.label}") for span in e.spans)) for e in examples]


def primer(bench: Bench) -> None:
    """What the primer adds to adapted models, and how much of that comes from the names of labels."""

    def crossner_sets(count: int | None) -> list[list[list[Example]]]:
        return [[bench.read(f"crossner/{d}/train.txt")[:count], bench.read(f"crossner/{d}/dev.txt")] for d in DOMAINS]

    def wnut_sets(shots: int) -> list[list[list[Example]]]:
        test = bench.read("wnut17/test.txt")
        return [[bench.read(f"wnut17/support-{shots}shot/{number}.txt"), test] for number in range(5)]

    chunks = [bench.read(f"conll2003/{split}.txt", tag_column=3) for split in ("train", "dev")]
    cases = {
        "CrossNER dev": crossner_sets(None),
        "CrossNER dev, 10 examples": crossner_sets(10),
        "WNUT-17 test, 5-shot": wnut_sets(5),
        "WNUT-17 test, 1-shot": wnut_sets(1),
        "CoNLL chunks, dev, 100 examples": [[chunks[0][:100], chunks[1][:500]]],
    }

    def measure(train: list[Example], test: list[Example]) -> list[float]:
        return [
            f1(teach(train, primer=False), test),
            f1(teach(nameless(train)), nameless(test)),
            f1(teach(train), test),
        ]

    def row(name: str) -> list[Any]:
        runs = (bench.once(f"primer-{name}-{i}", partial(measure, *pair)) for i, pair in enumerate(cases[name]))
        return [name, *map(statistics.mean, zip(*runs, strict=True))]

    print_table(["F1", "no primer", "unknown names", "the default"], map(row, cases))


def curve(bench: Bench) -> None:
    """CrossNER politics, the domain with 200 examples, on its first dev sentences."""
    train, dev = bench.read("crossner/politics/train.txt"), bench.read("crossner/politics/dev.txt")[:CURVE_DEV]
    random.Random(0).shuffle(train)
    ours = [bench.once(f"curve-{n}", partial(copied, train[:n], dev)) for n in SIZES]
    peer = [bench.once(f"curve-{n}-classifier", partial(fine_tuned, train[:n], dev=dev)) for n in SIZES[:-1]]
    peer.append(fine_tuned_on(bench, "politics"))
    lines = {
        "neighbor-tagger, adapted": [result["adapted"] for result in ours],
        "neighbor-tagger, not adapted": [result["unfitted"] for result in ours],
        "fine-tuned, well-formed decoding": [result["dev"]["well_formed"] for result in peer],
    }
    print_table(["examples", *SIZES], ([name, *scores] for name, scores in lines.items()))
    with plot(bench, "curve") as [axes]:
        for name, scores in lines.items():
            axes.plot(SIZES, scores, marker="o", label=name)
        axes.set(xscale="log", xlabel="labelled sentences", ylabel="span F1", title="CrossNER politics, dev")
        axes.set_xticks(SIZES, [str(size) for size in SIZES])
        axes.minorticks_off()


def languages(bench: Bench) -> None:
    """German: 200 examples, and the next 300 sentences as dev."""
    sentences = bench.read("uner/de_pud.iob2")
    encoders = (DEFAULT_ENCODER, "google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base")
    results = (
        (name, bench.once(f"german-{name}", partial(copied, sentences[:200], sentences[200:500], name)))
        for name in encoders
    )
    print_table(["encoder", "not adapted", "adapted"], ([name, r["unfitted"], r["adapted"]] for name, r in results))


PARTS = (crossner, large_encoder, wnut, primer, curve, languages)
