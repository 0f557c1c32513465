"""Learning from few examples, beside fine-tuning: CrossNER, WNUT-17, other languages, and F1 by number of examples."""

import random
import statistics
from collections.abc import Sequence
from functools import partial
from typing import Any

from classifier import Classifier
from data import DEFAULT_ENCODER, DEVICE, DOMAINS, Bench, f1, plot, print_table, teach, timed

from neighbor_tagger import BertForNeighborTokenCopy, Example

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


def copied(train: Sequence[Example], test: Sequence[Example], encoder: str = DEFAULT_ENCODER) -> dict[str, float]:
    """The time is that of encoding and adapting. As for the classifier, loading the encoder is left out."""
    model = BertForNeighborTokenCopy.from_encoder(encoder, device=DEVICE)
    seconds = timed(lambda: model.add_examples(train, adapt=True))[1]
    return {"adapted": f1(model, test), "unfitted": f1(teach(train, encoder, adapt=False), test), "seconds": seconds}


def crossner(bench: Bench) -> None:
    results = []
    for domain in DOMAINS:
        data = [bench.read(f"crossner/{domain}/{split}.txt") for split in ("train", "test")]
        ours = bench.once(f"crossner-{domain}", partial(copied, *data))
        peer = fine_tuned_on(bench, domain)
        results.append(
            [
                ours["unfitted"],
                ours["adapted"],
                peer["test"]["argmax"],
                peer["test"]["well_formed"],
                ours["seconds"],
                peer["seconds"],
            ]
        )
    names = (
        "F1, nothing fitted",
        "F1, adapted",
        "F1, fine-tuned",
        "F1, fine-tuned, well-formed",
        "seconds to add and adapt",
        "seconds to fine-tune",
    )
    print_table(
        ["CrossNER test", *DOMAINS, "mean"],
        ([name, *row, statistics.mean(row)] for name, *row in zip(names, *results, strict=True)),
    )


def large_encoder(bench: Bench) -> None:
    """As `crossner`, on an encoder of three times the size."""

    def row(domain: str) -> list[float]:
        train, test = (bench.read(f"crossner/{domain}/{split}.txt") for split in ("train", "test"))
        return list(bench.once(f"large-{domain}", partial(copied, train, test, LARGE_ENCODER)).values())

    rows = zip(("F1, adapted", "F1, nothing fitted", "seconds to add and adapt"), *map(row, DOMAINS), strict=True)
    print_table([LARGE_ENCODER, *DOMAINS, "mean"], ([name, *own, statistics.mean(own)] for name, *own in rows))


def wnut(bench: Bench) -> None:
    test = bench.read("wnut17/test.txt")

    def row(shots: int, adapt: bool) -> list[Any]:
        def measure(number: int) -> float:
            return f1(teach(bench.read(f"wnut17/support-{shots}shot/{number}.txt"), adapt=adapt), test)

        scores = [bench.once(f"wnut-{shots}-{adapt}-{i}", partial(measure, i)) for i in range(5)]
        return [f"{shots}-shot, {'adapted' if adapt else 'nothing fitted'}", *scores, statistics.mean(scores)]

    rows = (row(shots, adapt) for shots, adapt in ((1, False), (1, True), (5, True)))
    print_table(["WNUT-17 test F1", *(f"set {i}" for i in range(5)), "mean"], rows)


def curve(bench: Bench) -> None:
    """CrossNER politics, the domain with 200 examples, on its first dev sentences."""
    train, dev = bench.read("crossner/politics/train.txt"), bench.read("crossner/politics/dev.txt")[:CURVE_DEV]
    random.Random(0).shuffle(train)
    ours = [bench.once(f"curve-{n}", partial(copied, train[:n], dev)) for n in SIZES]
    peer = [bench.once(f"curve-{n}-classifier", partial(fine_tuned, train[:n], dev=dev)) for n in SIZES[:-1]]
    peer.append(fine_tuned_on(bench, "politics"))
    lines = {
        "neighbor-tagger, adapted": [result["adapted"] for result in ours],
        "neighbor-tagger, nothing fitted": [result["unfitted"] for result in ours],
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
    print_table(["encoder", "nothing fitted", "adapted"], ([name, r["unfitted"], r["adapted"]] for name, r in results))


PARTS = (crossner, large_encoder, wnut, curve, languages)
