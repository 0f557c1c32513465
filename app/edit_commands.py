"""The commands that make or change a model."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..editing_neighbor_tagger import listed
from .arguments import DECODING, chosen
from .loading import edit_model, new_model, open_model, read_files

if TYPE_CHECKING:
    from ..modeling_neighbor_tagger import BertForNeighborTokenCopy

logger = logging.getLogger("neighbor_tagger")


def _report(done: str, model: "BertForNeighborTokenCopy", arguments: Namespace) -> None:
    count = len(model.list_examples())
    logger.info("%s. %s holds %s example(s), with %s.", done, arguments.model, f"{count:,}", listed(model.labels))


def _check_new_folder(arguments: Namespace) -> None:
    folder = Path(arguments.model)
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. MODEL is the folder to make the model in.")
    if (folder / "manifest.json").exists() and not arguments.overwrite:
        raise FileExistsError(f"{folder} holds a model. Add to it with `neighbor-tagger add`, or pass --overwrite.")


def run_build(arguments: Namespace) -> None:
    _check_new_folder(arguments)
    examples = read_files(arguments.examples, arguments)
    model = new_model(arguments, preset=arguments.preset, **chosen(arguments, DECODING))
    adapt = not arguments.no_adapt and model.similarity is not None
    model.add_examples(examples, checked_labels=arguments.labels, case_sensitive=arguments.case_sensitive, adapt=adapt)
    _check_new_folder(arguments)
    model.save_pretrained(arguments.model)
    _report("Built", model, arguments)


def run_add(arguments: Namespace) -> None:
    examples = read_files(arguments.files, arguments)
    with edit_model(arguments) as model:
        before = len(model.list_examples())
        ids = model.add_examples(examples, checked_labels=arguments.labels, case_sensitive=arguments.case_sensitive)
    added = len(model.list_examples()) - before
    stored = len(set(ids)) - added
    _report(f"Added {added:,} example(s)" + (f"; {stored:,} were there already" if stored else ""), model, arguments)


def run_remove(arguments: Namespace) -> None:
    if arguments.keep_examples and (arguments.label is None or arguments.ids or arguments.source):
        raise ValueError("--keep-examples goes with --label alone.")
    if arguments.ids is None and arguments.label is None and arguments.source is None:
        raise ValueError("Say which examples to remove, with --id, --label or --source.")
    with edit_model(arguments) as model:
        if arguments.keep_examples:
            model.remove_label(arguments.label)
            done = f"Erased the label {arguments.label}"
        else:
            removed = model.remove_examples(arguments.ids, label=arguments.label, source=arguments.source)
            done = f"Removed {len(removed):,} example(s)"
            done += ", with all their spans (--keep-examples erases only the label)" if arguments.label else ""
    _report(done, model, arguments)


def run_adapt(arguments: Namespace) -> None:
    if arguments.encoder is None:
        with edit_model(arguments) as model:
            model.adapt()
    else:  # the save refuses to undo an edit that another program makes meanwhile
        model = open_model(arguments, must_be_folder=True).with_encoder(arguments.encoder, preset="default", adapt=True)
        model.save_pretrained(arguments.model)
    _report(f"Adapted, over the encoder {model.config.encoder_name}", model, arguments)


def run_rename(arguments: Namespace) -> None:
    with edit_model(arguments) as model:
        model.rename_label(arguments.old, arguments.new)
    _report(f"Renamed {arguments.old} to {arguments.new}", model, arguments)
