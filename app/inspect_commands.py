"""The commands that report on a model and leave it as it is."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import replace

import neighbor_tagger

from ..editing_neighbor_tagger import file_of
from ..formats.writing import write_examples
from .arguments import DECODING, chosen
from .loading import open_model, read_files
from .terminal import print_lines, print_table


def run_info(arguments: Namespace) -> None:
    model = open_model(arguments)
    examples = model.list_examples()
    spans = Counter(span.label for example in examples for span in example.spans)
    holders = Counter(label for example in examples for label in example.labels)
    checked = Counter(label for example in examples for label in example.checked_labels or ())
    plain = any(example.plain for example in examples)
    labels = {
        label: {
            "spans": spans[label],
            "examples": holders[label],
            "checked": len(examples) if plain else checked[label],
        }
        for label in sorted(spans)
    }
    sources = Counter(file_of(example.source or "(none)") for example in examples)
    summary = {
        "examples": len(examples),
        "words": sum(len(example.offsets) for example in examples),
        "kind": "plain tags" if plain else "spans",
        "encoder": model.config.encoder_name,
        "layers": model.config.layers,
        **vars(model.config.decode_options()),
    }
    if arguments.json:
        print(json.dumps({**summary, "labels": labels, "sources": dict(sources.most_common())}, indent=2))
        return
    print_lines(f"{name}: {value}" for name, value in summary.items())
    columns = ["label", "words" if plain else "spans", "in examples", "examples checked for it"]
    print_table(columns, [[label, *counts.values()] for label, counts in labels.items()])
    print_table(["source", "examples"], sources.most_common(20))
    if len(sources) > 20:
        print_lines([f"and {len(sources) - 20:,} more sources; --json lists all"])


def run_export(arguments: Namespace) -> None:
    examples = open_model(arguments).list_examples(arguments.ids, label=arguments.label, source=arguments.source)
    # Sources that end in a line number come out in the order of their lines.
    examples.sort(key=lambda e: (file_of(e.source or ""), len(e.source or ""), e.source or ""))
    write_examples(examples, arguments.output or arguments.file, arguments.format)


def run_evaluate(arguments: Namespace) -> None:
    examples = read_files(arguments.files, arguments)
    if arguments.labels is not None:
        examples = [replace(example, checked_labels=frozenset(arguments.labels)) for example in examples]
    evaluation = neighbor_tagger.evaluate(open_model(arguments), examples, progress=True, **chosen(arguments, DECODING))
    if arguments.json:
        print(json.dumps(evaluation.to_dict(), indent=2))
        return
    scores = [*evaluation.labels.items(), *([] if evaluation.plain else [("overall", evaluation.overall)])]
    rows = [[label, *(f"{100 * x:.2f}" for x in (s.precision, s.recall, s.f1)), s.support] for label, s in scores]
    print_table(["label", "precision", "recall", "F1", "support"], rows)
    if evaluation.plain:
        print_lines([f"accuracy: {100 * evaluation.overall.recall:.2f} on {evaluation.overall.support:,} words"])
    copied = ", and copy their own tags" if evaluation.in_memory else ""
    print_lines([f"{evaluation.in_memory:,} of the {evaluation.examples:,} examples are in the memory{copied}."])
