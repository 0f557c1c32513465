"""Accuracy and speed of tagging: CoNLL-2003, the default settings, raw text and long documents."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from classifier import Classifier
from data import DEFAULT_ENCODER, DEVICE, DOMAINS, Bench, f1, print_table, teach, timed

from neighbor_tagger import BertForNeighborTokenCopy, Example, evaluate


def conll(bench: Bench) -> None:
    dev = bench.read("conll2003/dev.txt")

    def both_decoders(build: Callable[[], BertForNeighborTokenCopy]) -> list[float]:
        model = build()
        return [f1(model, dev), f1(model, dev, decode="dp")]

    own = bench.once("conll-classifier", lambda: Classifier(DEFAULT_ENCODER).scores(dev))
    unfitted = bench.once("conll-unfitted", lambda: both_decoders(bench.conll_model))
    adapted = bench.once("conll-adapted", lambda: both_decoders(lambda: teach(bench.read("conll2003/train.txt"))))
    rows = {
        "its own classifier": own["argmax"],
        "its own classifier, well-formed": own["well_formed"],
        "not adapted": unfitted[0],
        "not adapted, dp": unfitted[1],
        "adapted": adapted[0],
        "adapted, dp": adapted[1],
    }
    print_table([DEFAULT_ENCODER, "dev F1"], ([name, f"{score:.2f}"] for name, score in rows.items()))


def settings(bench: Bench) -> None:
    """CrossNER dev, not adapted."""
    variants: dict[str, dict[str, Any]] = {
        "the default": {},
        "layers 6, 8 and 10": {"layers": [6, 8, 10]},
        "the paper's preset": {"preset": "paper"},
    }

    def measure(options: dict[str, Any]) -> list[float]:
        scores = []
        for domain in DOMAINS:
            model = BertForNeighborTokenCopy.from_encoder(device=DEVICE, **options)
            model.add_examples(bench.read(f"crossner/{domain}/train.txt"))
            scores.append(f1(model, bench.read(f"crossner/{domain}/dev.txt")))
        return [*scores, statistics.mean(scores)]

    rows = ([name, *bench.once(f"settings-{name}", partial(measure, options))] for name, options in variants.items())
    print_table(["settings", *DOMAINS, "mean"], rows)


def tag_file(bench: Bench, text: str, *options: str) -> tuple[float, int, dict[str, Any]]:
    """The seconds and peak bytes that the command takes, and its last row."""
    code = (
        "import sys; from neighbor_tagger.app.cli import main; main(sys.argv[1:]); "
        "print(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"
    )
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "text.txt")).write_text(text, encoding="utf-8")
        command = [sys.executable, "-c", code, "tag", bench.output / "conll-model", file, *options]
        printed, seconds = timed(lambda: subprocess.check_output(command, encoding="utf-8").splitlines())
    return seconds, 1024 * int(printed[-1]), json.loads(printed[-2])


def long_documents(bench: Bench) -> None:
    """One document through the command line, less what a one-sentence document takes. Needs Linux."""
    sample = [word for example in bench.read("crossner/politics/dev.txt") for word in example.words]
    bench.conll_model()
    base_seconds, base_bytes, _ = tag_file(bench, "It rained in Lisbon")
    rows = []
    for name, words in {"sentences": sample, "no punctuation": [word for word in sample if word.isalnum()]}.items():
        for length in (10_000, 100_000):
            text = " ".join(words[:10_000] * (length // 10_000)) + " and it rained in Lisbon"
            seconds, peak, row = tag_file(bench, text)
            if row["spans"][-1]["end"] != len(text):
                raise RuntimeError("The last word was not tagged.")
            rows.append(
                [
                    name,
                    f"{length:,}",
                    round(1e6 * (seconds - base_seconds) / length),
                    round(peak / 1e6),
                    round((peak - base_bytes) / 1e6),
                ]
            )
    print_table(["document", "words", "µs a word", "peak MB", "MB above one sentence"], rows)


def natural_text(examples: Sequence[Example]) -> dict[str, Any]:
    """Examples as one text, spaced as people type. A sentence without final punctuation ends its paragraph."""
    text, spans = "", []
    for example in examples:
        if text:
            text += " " if re.search(r'[.!?]["\')]*$', text[-5:]) else "\n\n"
        offsets, in_quote, glue = [], False, True
        for word in example.words:
            closes = re.fullmatch(r"[.,;:!?%)\]]+|'(s|S|re|ve|ll|d|m)?|n't", word) or (word == '"' and in_quote)
            text += word if glue or closes else " " + word
            offsets.append((len(text) - len(word), len(text)))
            in_quote ^= word == '"'
            glue = word in ("(", "[", "$") or (word == '"' and in_quote)
        spans += [[offsets[first][0], offsets[stop - 1][1], label] for first, stop, label in example.word_spans]
    return {"text": text, "spans": spans}


def raw_text(bench: Bench) -> None:
    """Dev F1 on given words, on each sentence as raw text, and on one raw document. Adapted."""
    encoders = (DEFAULT_ENCODER, "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base")

    def measure(encoder: str, folder: str) -> list[float]:
        train, dev = (bench.read(f"{folder}/{split}.txt") for split in ("train", "dev"))
        model = teach(sorted(train, key=lambda example: example.id)[:1000], encoder)
        dev = dev[: 1000 if folder == "conll2003" else 150]
        forms = (dev, [natural_text([example]) for example in dev], [natural_text(dev)])
        return [100 * evaluate(model, form).overall.f1 for form in forms]

    def rows(encoder: str) -> list[list[Any]]:
        *domains, news = (
            bench.once(f"raw-{encoder}-{folder}", partial(measure, encoder, folder))
            for folder in (*(f"crossner/{domain}" for domain in DOMAINS), "conll2003")
        )
        return [
            [encoder, "CrossNER mean", *map(statistics.mean, zip(*domains, strict=True))],
            [encoder, "CoNLL", *news],
        ]

    print_table(["encoder", "data", "words", "raw sentences", "one document"], (r for e in encoders for r in rows(e)))


PARTS = (conll, settings, raw_text, long_documents)
