"""The commands that make or change a model."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..editing_neighbor_tagger import listed
from .arguments import DECODING, RUNNING, chosen
from .loading import edit_model, new_model, open_model, read_files

if TYPE_CHECKING:
    from ..modeling_neighbor_tagger import BertForNeighborTokenCopy

logger = logging.getLogger("neighbor_tagger")


def _report(done: str, model: "BertForNeighborTokenCopy", arguments: Namespace) -> None:
    count = model.num_examples
    logger.info("%s. %s holds %s example(s), with %s.", done, arguments.model, f"{count:,}", listed(model.labels))


def check_new_folder(name: str, remedy: str, overwrite: bool = False) -> None:
    folder = Path(name)
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. MODEL is the folder to make the model in.")
    if (folder / "manifest.json").exists() and not overwrite:
        raise FileExistsError(f"{folder} holds a model. {remedy}")


def run_build(arguments: Namespace) -> None:
    remedy = "Add to it with `neighbor-tagger add`, or pass --overwrite."
    check_new_folder(arguments.model, remedy, arguments.overwrite)
    examples = read_files(arguments.examples, arguments)
    settings = chosen(arguments, {"layers": None, "primer": None, **RUNNING, **DECODING})
    model = new_model(arguments, preset=arguments.preset, **settings)
    adapt = not arguments.no_adapt and model.similarity is not None
    model.add_examples(examples, checked_labels=arguments.labels, case_sensitive=arguments.case_sensitive, adapt=adapt)
    check_new_folder(arguments.model, remedy, arguments.overwrite)
    model.save_pretrained(arguments.model)
    _report("Built", model, arguments)


def run_set(arguments: Namespace) -> None:
    if not (settings := chosen(arguments, RUNNING | DECODING)):
        raise ValueError("Say what to set, such as --backend int8. `neighbor-tagger set --help` lists the settings.")
    with edit_model(arguments) as model:
        model.config.update(settings)
    _report("Set " + ", ".join(f"{name} to {value}" for name, value in settings.items()), model, arguments)


def run_add(arguments: Namespace) -> None:
    examples = read_files(arguments.files, arguments)
    with edit_model(arguments) as model:
        before = model.num_examples
        ids = model.add_examples(examples, checked_labels=arguments.labels, case_sensitive=arguments.case_sensitive)
    added = model.num_examples - before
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
