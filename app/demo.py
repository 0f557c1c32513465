"""`neighbor-tagger demo`: a tagger from twenty typed sentences, and a new label from three more."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..examples_neighbor_tagger import Example
from ..formats.reading import read_examples
from .loading import new_model
from .terminal import print_lines, print_result

EXAMPLES = Path(__file__).parent.parent / "examples"
_TEXTS = [
    "The laksa at Harbour Kitchen was cold, so we went back on Sunday.",
    "The gazpacho in Seville costs nine euros.",
]


def _read(name: str) -> list[Example]:
    examples = read_examples(EXAMPLES / name)
    return [replace(example, source=Path(example.source or "").name) for example in examples]


def run_demo(arguments: Namespace) -> None:
    model = new_model(arguments)
    model.add_examples(_read("reviews.md"), adapt=True)
    print_lines(["", "New sentences, and the examples that each span was copied from:", ""])
    for result in model.tag(_TEXTS, explain=True, max_evidence=2):
        print_result(result)
    model.add_examples(_read("prices.md"))
    print_lines(["", "After adding examples of a new label, with no training:", ""])
    print_result(model.tag(_TEXTS[1], explain=True, max_evidence=1))
    print_lines(
        [
            "Now with a model of your own:",
            f"  neighbor-tagger build my-model --examples {EXAMPLES / 'reviews.md'}",
            '  neighbor-tagger tag my-model --text "Try the pho in Hanoi." --explain',
        ]
    )
