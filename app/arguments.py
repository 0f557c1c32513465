"""The command line's arguments. Nothing here imports torch, so that `--help` answers at once."""

import argparse
from typing import Any

from .. import __version__
from ..contrastive.neighborhoods import METHODS
from ..formats.options import ANNOTATION_CHOICES, FORMATS, TEXT_FORMATS
from ..tags_neighbor_tagger import SCHEMES
from ..values_neighbor_tagger import BACKENDS


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _score(text: str) -> float | str:
    return text if text == "auto" else float(text)


def _numbers(text: str) -> list[int]:
    return [int(name) for name in _names(text)]


# Options that go to `read_examples` and to `tag` under their own names.
READING: dict[str, dict[str, Any]] = {
    "encoding": {"help": "the files' text encoding (default: utf-8)"},
    "tag_column": {"metavar": "COLUMN", "help": "the column with the tags: a name, a number from 1, upos or xpos"},
    "tag_names": {"type": _names, "metavar": "A,B,...", "help": "the names of tags given as numbers, from 0 up"},
    "scheme": {"choices": SCHEMES, "help": "how tags mark spans; plain is one tag per word (default: by the tags)"},
    "keep_longest": {"action": "store_true", "help": "of overlapping spans, keep the longest"},
    "annotation": {"choices": ANNOTATION_CHOICES, "help": "which of a text's disagreeing annotations to take"},
    "keep_unmarked": {"action": "store_true", "help": "take texts in which an export marks nothing as all O"},
    "case_sensitive": {"action": "store_true", "help": "keep labels that differ only in case apart"},
}
DECODING: dict[str, dict[str, Any]] = {
    "decode": {"choices": ("marginal", "dp"), "help": "tag word by word, or copy whole segments"},
    "segment_cost": {"type": float, "metavar": "COST", "help": "under dp, the cost of starting a segment"},
    "num_neighbors": {"type": int, "metavar": "N", "help": "how many stored sentences to copy from"},
    "well_formed": {"action": argparse.BooleanOptionalAction, "help": "let I-x follow only B-x or I-x"},
    "min_score": {"type": _score, "metavar": "P", "help": "leave out spans with a lower score; a number, or auto"},
}
RUNNING: dict[str, dict[str, Any]] = {
    "backend": {"choices": BACKENDS, "help": "what runs the encoder; int8 is the fastest on a CPU, and bf16 on a GPU"},
    "exact_up_to": {"type": int, "metavar": "WORDS", "help": "a larger memory is compact, and searched approximately"},
    "endpoint_evidence": {"action": argparse.BooleanOptionalAction, "help": "let a Hub endpoint quote stored examples"},
}


def chosen(arguments: argparse.Namespace, options: dict[str, Any]) -> dict[str, Any]:
    """The values that the user gave for `options`."""
    return {name: value for name in options if (value := getattr(arguments, name)) is not None}


def _add_group(parser: argparse.ArgumentParser, title: str, options: dict[str, dict[str, Any]]) -> Any:
    group = parser.add_argument_group(title)
    for name, settings in options.items():
        group.add_argument("--" + name.replace("_", "-"), **settings)
    return group


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = _add_group(parser, "reading examples", READING)
    group.add_argument("--input-format", choices=FORMATS, help="default: by the file's name and content")
    group.add_argument("--labels", type=_names, metavar="A,B,...", help="the labels that the examples were checked for")


def _add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--id", dest="ids", nargs="+", action="extend", metavar="ID", help="the examples with these ids"
    )
    parser.add_argument("--label", help="the examples that hold this label")
    parser.add_argument("--source", help="the examples from this file, or with this source")


def _add_texts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lines", action="store_true", help="each line of a text file is an input of its own")
    parser.add_argument("--text-column", metavar="NAME", help="the column or field with the text (default: text)")
    parser.add_argument("--input-format", choices=TEXT_FORMATS, help="default: by the file's name and content")
    parser.add_argument("--encoding", **READING["encoding"])


def _add_tagging(parser: argparse.ArgumentParser) -> None:
    _add_texts(parser)
    parser.add_argument("--explain", action="store_true", help="give the examples that each span was copied from")
    parser.add_argument("--explain-words", action="store_true", help="the same for every word, tagged or not")
    _add_group(parser, "decode options", DECODING)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neighbor-tagger", description="Tag text by copying tags from similar labelled examples."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, model: str | None = "the model's folder") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if model:
            sub.add_argument("model", metavar="MODEL", help=model)
        sub.add_argument("--device", help="cpu, cuda, mps, ... (default: cuda if there is one)")
        return sub

    readable = "the model's folder, or its name on the Hub"
    encoder = "an encoder's Hub name or folder (default: dslim/bert-base-NER)"

    sub = command("demo", "build a tagger from a few examples, and watch it tag and learn", model=None)
    sub.add_argument("--encoder", metavar="NAME", help=encoder)

    sub = command("build", "make a model from examples")
    sub.add_argument("--examples", nargs="+", action="extend", required=True, metavar="FILE", help="labelled files")
    sub.add_argument("--encoder", metavar="NAME", help=encoder)
    sub.add_argument("--preset", choices=("default", "paper"), default="default", help="paper: the settings of 2019")
    sub.add_argument("--no-adapt", action="store_true", help="do not fit the similarity to the examples")
    sub.add_argument(
        "--no-primer", dest="primer", action="store_const", const=False, help="learn from the examples alone"
    )
    sub.add_argument("--overwrite", action="store_true", help="replace the model that MODEL holds")
    _add_reading(sub)
    sub.add_argument(
        "--layers", type=_numbers, metavar="N,...", help="the encoder layers to use; higher ones are dropped"
    )
    _add_group(sub, "settings to save with the model", RUNNING | DECODING)

    sub = command("set", "change the settings that are saved with a model")
    _add_group(sub, "settings", RUNNING | DECODING)

    sub = command("add", "add examples, or correct stored ones")
    sub.add_argument("files", nargs="+", metavar="FILE", help="labelled files; - is standard input")
    _add_reading(sub)

    sub = command("remove", "remove examples")
    _add_selection(sub)
    sub.add_argument("--keep-examples", action="store_true", help="with --label: erase only that label's spans")

    sub = command("rename", "rename a label, or merge it into another")
    sub.add_argument("old", metavar="OLD")
    sub.add_argument("new", metavar="NEW")

    sub = command("adapt", "fit the similarity to the examples that the model now holds")
    sub.add_argument("--encoder", metavar="NAME", help="first move the examples to this encoder")

    sub = command("audit", "list the stored tags most likely to be wrong", readable)
    sub.add_argument("--limit", type=int, default=20, metavar="N", help="how many to list (default: 20)")
    sub.add_argument("--json", action="store_true", help="print JSON Lines")

    sub = command("info", "show a model's labels, sources and settings", readable)
    sub.add_argument("--json", action="store_true", help="print JSON")

    sub = command("export", "write the examples out, with their ids", readable)
    sub.add_argument("file", nargs="?", metavar="FILE", help="default: standard output")
    sub.add_argument("-o", "--output", metavar="FILE", help="the same as FILE")
    sub.add_argument("--format", choices=("jsonl", "conll"), help="default: by the file's name, or jsonl")
    _add_selection(sub)

    sub = command("tag", "tag text", readable)
    sub.add_argument("files", nargs="*", metavar="FILE", help="text, JSON Lines, CSV or Parquet; - is standard input")
    sub.add_argument("--text", action="append", default=[], help="a text to tag; may be repeated")
    sub.add_argument(
        "--format", choices=("jsonl", "conll", "csv", "html", "text"), help="default: text in a terminal, else jsonl"
    )
    sub.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    _add_tagging(sub)

    sub = command("bulk", "tag many files into one, in several processes, and resume if stopped", readable)
    sub.add_argument("files", nargs="+", metavar="FILE", help="text, JSON Lines, CSV or Parquet")
    sub.add_argument("-o", "--output", required=True, metavar="FILE", help="finished parts wait in FILE.parts")
    sub.add_argument("--format", choices=("jsonl", "conll"), help="default: by the file's name, or jsonl")
    sub.add_argument(
        "--part-size", type=int, default=100_000, metavar="N", help="characters in a part (default: 100000)"
    )
    _add_tagging(sub)

    sub = command("serve", "answer requests, and serve a page to review and correct tags", readable)
    sub.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes any free one")
    sub.add_argument("--host", default="127.0.0.1", help="any address but loopback needs a token (default: 127.0.0.1)")
    sub.add_argument("--token", help="what callers must send; better given as NEIGHBOR_TAGGER_TOKEN")
    sub.add_argument("--new", action="store_true", help="first make MODEL, with an empty memory")
    sub.add_argument("--encoder", metavar="NAME", help=f"with --new: {encoder}")
    sub.add_argument("--max-bytes", type=int, default=5_000_000, metavar="N", help="of a request (default: 5000000)")
    sub.add_argument("--max-queue", type=int, default=256, metavar="N", help="waiting requests (default: 256)")

    sub = command("evaluate", "measure a model on a labelled file", readable)
    sub.add_argument("files", nargs="*", metavar="FILE", help="labelled files")
    sub.add_argument("--folds", type=int, metavar="N", help="with no FILE: cross-validate on the memory, in N parts")
    sub.add_argument("--errors", action="store_true", help="list each miss, with its evidence")
    sub.add_argument("--json", action="store_true", help="print JSON")
    _add_reading(sub)
    _add_group(sub, "decode options", DECODING)

    sub = command("induce", "learn a tagger from unlabelled text and a dictionary of tags", model=None)
    sub.add_argument("files", nargs="+", metavar="TEXT", help="text, JSON Lines, CSV, Parquet or columns")
    sub.add_argument("--dictionary", required=True, metavar="FILE", help="lines of word TAG TAG..., or a labelled file")
    sub.add_argument("-o", "--output", required=True, metavar="FOLDER", help="where the tagger is saved")
    sub.add_argument("--memory", metavar="FOLDER", help="also make a copy tagger from its confident sentences")
    sub.add_argument("--overwrite", action="store_true", help="replace the taggers that those folders hold")
    sub.add_argument("--method", choices=METHODS, help="a neighborhood, or em for an HMM (default: length)")
    sub.add_argument("--spelling", action=argparse.BooleanOptionalAction, help="default: if 1%% of words are unlisted")
    sub.add_argument(
        "--smoothing", type=float, metavar="X", help="the variance, or EM's added count (default: selected)"
    )
    sub.add_argument("--dev", nargs="+", default=[], metavar="TEXT", help="unlabelled text to select the smoothing on")
    sub.add_argument("--encoder", metavar="NAME", help=f"to start from: {encoder}")
    sub.add_argument("--no-encoder", action="store_true", help="start from zero weights, as the paper does")
    sub.add_argument("--dictionary-format", choices=("dictionary", *FORMATS), help="default: by its name and content")
    _add_group(sub, "a labelled file as the dictionary", {name: READING[name] for name in ("tag_column", "tag_names")})
    _add_texts(sub)
    return parser
