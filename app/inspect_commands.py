"""The commands that report on a model and leave it as it is."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace

import neighbor_tagger

from ..editing_neighbor_tagger import file_of, listed
from ..formats.writing import json_line, open_output, write_examples
from .arguments import DECODING, chosen
from .loading import open_model, open_tagger, read_files
from .terminal import print_finding, print_lines, print_miss, print_table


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
        "adapted": model.is_adapted,
        "backend": model.config.backend,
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
    if bool(arguments.files) == (arguments.folds is not None):
        raise ValueError("Give either a labelled FILE, or --folds N to cross-validate on the model's own examples.")
    examples = read_files(arguments.files, arguments)
    if arguments.labels is not None:
        examples = [replace(example, checked_labels=frozenset(arguments.labels)) for example in examples]
    options = {"folds": arguments.folds, "errors": arguments.errors, **chosen(arguments, DECODING)}
    evaluation = neighbor_tagger.evaluate(open_tagger(arguments), examples or None, progress=True, **options)
    if arguments.json:
        print(json.dumps(evaluation.to_dict(), indent=2))
        return
    for miss in evaluation.errors or ():
        print_miss(miss)
    scores = [*evaluation.labels.items(), *([] if evaluation.plain else [("overall", evaluation.overall)])]
    rows = [[label, *(f"{100 * x:.2f}" for x in (s.precision, s.recall, s.f1)), s.support] for label, s in scores]
    print_table(["label", "precision", "recall", "F1", "support"], rows)
    if evaluation.plain:
        print_lines([f"accuracy: {100 * evaluation.overall.recall:.2f} on {evaluation.overall.support:,} words"])
    if examples or evaluation.in_memory:
        copied = ", and copy their own tags" if evaluation.in_memory else ""
        print_lines([f"{evaluation.in_memory:,} of the {evaluation.examples:,} examples are in the memory{copied}."])
    if absent := [label for label, counts in evaluation.labels.items() if examples and not counts.support]:
        print_lines([f"The file marks no {listed(absent)}. If nobody looked, name the labels they did with --labels."])


def run_audit(arguments: Namespace) -> None:
    findings = open_model(arguments).audit(arguments.limit, progress=True)
    if arguments.json:
        with open_output(None) as file:
            file.writelines(json_line(asdict(finding)) for finding in findings)
        return
    for finding in findings:
        print_finding(finding)
    print_lines([f"{len(findings)} finding(s), the clearest first." if findings else "The examples agree."])
