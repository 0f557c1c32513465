"""Changing a memory: new labels, corrections, false spans, audits, and how true the scores are. All on dev sets."""

import copy
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from data import DEFAULT_ENCODER, DOMAINS, Bench, f1, print_table, teach
from teaching import fine_tuned

from neighbor_tagger import BertForNeighborTokenCopy, Example, Result, evaluate
from neighbor_tagger.training.evaluation import Score, score

CONLL_ENCODER = "FacebookAI/roberta-base"  # the default encoder was trained on CoNLL


def shuffled(examples: Sequence[Example]) -> list[Example]:
    return sorted({example.id: example for example in examples}.values(), key=lambda example: example.id)


def keeping(examples: Sequence[Example], keep: Callable[[str], bool]) -> list[Example]:
    return [replace(example, spans=tuple(span for span in example.spans if keep(span.label))) for example in examples]


def new_label(bench: Bench) -> None:
    """One label is erased from the memory, which is then adapted. Twenty examples bring it back, with no `adapt`."""

    def measure(folder: str, label: str, encoder: str) -> list[list[float]]:
        train, dev = (
            shuffled(bench.read(f"{folder}/train.txt")),
            shuffled(bench.read(f"{folder}/dev.txt"))[: 1000 if folder == "conll2003" else 300],
        )
        twenty = [example for example in train if label in example.labels][:20]

        def scores(model: BertForNeighborTokenCopy) -> tuple[float, float]:
            labels = evaluate(model, dev).labels
            others = [vars(counts).values() for name, counts in labels.items() if name != label]
            return 100 * labels[label].f1, 100 * Score(*map(sum, zip(*others, strict=True))).f1

        old = teach(keeping([example for example in train if example not in twenty], label.__ne__), encoder)
        before, rows = scores(old)[1], []
        for added in (twenty, keeping(twenty, label.__eq__)):
            model = copy.deepcopy(old)
            model.add_examples(added)
            inside, after = scores(model)
            rows.append([scores(teach(added, encoder))[0], inside, before, after])
        return rows

    cases = [
        ("crossner/ai", "algorithm", DEFAULT_ENCODER),
        ("crossner/music", "album", DEFAULT_ENCODER),
        ("crossner/politics", "politicalparty", DEFAULT_ENCODER),
        ("conll2003", "MISC", CONLL_ENCODER),
    ]
    print_table(
        [
            "data, label",
            "the 20 are marked for",
            "its F1, the 20 alone",
            "in the memory",
            "other labels, before",
            "after",
        ],
        (
            [f"{case[0]}, {case[1]}", marked, *row]
            for case in cases
            for marked, row in zip(
                ("every label", "it alone"), bench.once(f"label-{case[0]}", partial(measure, *case)), strict=True
            )
        ),
    )


def _spread(model: BertForNeighborTokenCopy, dev: Sequence[Example]) -> list[float]:
    """Add, one at a time, up to 60 wrongly tagged sentences whose missed mention recurs."""

    def is_right(result: Result, span: tuple[int, int, str]) -> bool:
        return span in [(found.start, found.end, found.label) for found in result.spans]

    before = model.tag(dev)
    mentions = defaultdict(list)
    for number, example in enumerate(dev):
        for span in example.spans:
            mentions[example.text[span.start : span.end], span.label].append((number, span))
    added: list[int] = []
    outcomes = []  # (right before, right after) for each other sentence with the mention
    for places in mentions.values():
        wrong = next((number for number, span in places if not is_right(before[number], span)), None)
        others = [(number, span) for number, span in places if number != wrong and number not in added]
        if wrong is None or wrong in added or not others or len(added) == 60:
            continue
        added.append(wrong)
        model.add_examples([dev[wrong]], checked_labels=model.labels)
        after = model.tag([dev[number] for number, _ in others])
        outcomes += [(is_right(before[n], span), is_right(r, span)) for (n, span), r in zip(others, after, strict=True)]
    rest = [number for number in range(len(dev)) if number not in added]
    was, now = (100 * statistics.mean(column) for column in zip(*outcomes, strict=True))
    f1_before = 100 * score([dev[n] for n in rest], [before[n] for n in rest]).overall.f1
    return [len(added), len(outcomes), float(was), float(now), f1_before, f1(model, [dev[n] for n in rest])]


def corrections(bench: Bench) -> None:
    train, dev = shuffled(bench.read("conll2003/train.txt")), shuffled(bench.read("conll2003/dev.txt"))
    print_table(
        ["memory", "corrections", "other mentions", "% right before", "% right after", "F1 before", "F1 after"],
        (
            [
                f"{len(part):,}",
                *bench.once(f"spread-{len(part)}", lambda part=part: _spread(teach(part, CONLL_ENCODER), dev)),
            ]
            for part in (train[:100], train)
        ),
    )


def false_spans(bench: Bench) -> None:
    """100 CoNLL examples that all hold entities, and the dev sentences that hold none."""
    train = [example for example in shuffled(bench.read("conll2003/train.txt")) if example.spans][:100]
    free = [example for example in bench.read("conll2003/dev.txt") if not example.spans]
    ours = bench.once("false-spans", lambda: evaluate(teach(train, CONLL_ENCODER), free).overall.predicted)
    peer = bench.once("false-spans-classifier", partial(fine_tuned, train, CONLL_ENCODER, free=free))["free"][
        "false_spans"
    ]
    print_table([f"in {len(free)} sentences", "false spans"], [["adapted", ours], ["fine-tuned, well-formed", peer]])


def audit(bench: Bench) -> None:
    """5% of the span labels of 1,000 CoNLL examples are changed at random, three times over."""
    sample = shuffled(bench.read("conll2003/train.txt"))[:1000]
    labels = sorted({label for example in sample for label in example.labels})
    spans = [(example.id, span) for example in sample for span in example.spans]

    def precision(seed: int) -> float:
        generator = random.Random(seed)
        changed = {
            (id, span): generator.choice([label for label in labels if label != span.label])
            for id, span in generator.sample(spans, len(spans) // 20)
        }
        noisy = [
            replace(e, spans=tuple(s._replace(label=changed.get((e.id, s), s.label)) for s in e.spans)) for e in sample
        ]
        findings = teach(noisy, CONLL_ENCODER).audit(len(changed))
        hits = [any(f.example_id == id and f.start < s.end and s.start < f.end for f in findings) for id, s in changed]
        return 100 * sum(hits) / len(changed)

    scores = [bench.once(f"audit-{seed}", partial(precision, seed)) for seed in range(3)]
    name = f"% of the top {len(spans) // 20} findings that are changed spans"
    print_table(["", "seed 0", "seed 1", "seed 2", "mean"], [[name, *scores, statistics.mean(scores)]])


def calibration_error(model: BertForNeighborTokenCopy, examples: Sequence[Example]) -> float:
    """The mean gap between score and precision, over ten bins of equal width, weighted by their spans."""
    pairs = zip(examples, model.tag(examples, min_score=0), strict=True)
    scores, right = np.array([(s.score, (s.start, s.end, s.label) in e.spans) for e, r in pairs for s in r.spans]).T
    return float(np.abs(np.bincount(np.minimum(scores * 10, 9).astype(int), scores - right)).sum() / len(scores))


def calibration(bench: Bench) -> None:
    def measure(domain: str, adapt: bool) -> float:
        model = teach(bench.read(f"crossner/{domain}/train.txt"), adapt=adapt)
        return calibration_error(model, bench.read(f"crossner/{domain}/dev.txt"))

    print_table(
        ["expected calibration error", *DOMAINS],
        (
            [name, *(f"{bench.once(f'calibration-{d}-{adapt}', partial(measure, d, adapt)):.3f}" for d in DOMAINS)]
            for name, adapt in {"not adapted": False, "adapted": True}.items()
        ),
    )


PARTS = (new_label, corrections, false_spans, audit, calibration)
