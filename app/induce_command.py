"""`neighbor-tagger induce`: a tagger from unlabelled text and a dictionary."""

import logging
import os
from argparse import Namespace
from itertools import pairwise
from pathlib import Path

from ..contrastive.dictionary import read_dictionary
from .arguments import chosen
from .edit_commands import check_new_folder
from .loading import new_model
from .tag_command import check_files, input_texts

logger = logging.getLogger("neighbor_tagger")


def run_induce(arguments: Namespace) -> None:
    check_files([*arguments.files, *arguments.dev], None)
    if arguments.encoder and arguments.no_encoder and not arguments.memory:
        raise ValueError("--encoder and --no-encoder go together only with --memory, which needs one.")
    if arguments.memory and os.path.realpath(arguments.memory) == os.path.realpath(arguments.output):
        raise ValueError("--memory and --output are two taggers, and need a folder each.")
    reading = chosen(arguments, {"encoding": None, "tag_column": None, "tag_names": None})
    dictionary = read_dictionary(arguments.dictionary, format=arguments.dictionary_format, **reading)
    texts, dev = ([text.item for text in input_texts(arguments, paths)] for paths in (arguments.files, arguments.dev))
    raw = [text for text in texts if isinstance(text, str)]
    breaks = sum(a.rstrip()[-1:].isalnum() and bool(b.strip()) for text in raw for a, b in pairwise(text.splitlines()))
    if breaks > 5 and not any(mark in text for text in raw for mark in ".!?。"):
        raise ValueError("The text has no sentence punctuation. If each line is a sentence, pass --lines.")

    from ..contrastive.induction import induce
    from ..contrastive.seeding import confident_examples
    from ..contrastive.tagger import check_folder
    from ..storage_neighbor_tagger import INDUCED

    check_folder(arguments.output)
    if Path(arguments.output, INDUCED).exists() and not arguments.overwrite:
        raise FileExistsError(f"{arguments.output} holds a tagger. Choose another --output, or pass --overwrite.")
    remedy = "Choose another --memory, or pass --overwrite."
    if arguments.memory:
        check_new_folder(arguments.memory, remedy, arguments.overwrite)
    is_guided = not arguments.no_encoder and arguments.method != "em"
    model = new_model(arguments, primer=False) if is_guided or arguments.memory else None
    options = chosen(arguments, {"method": None, "spelling": None, "smoothing": None})
    tagger = induce(
        texts, dictionary, dev=dev if arguments.dev else None, encoder=model if is_guided else None, **options
    )
    tagger.save_pretrained(arguments.output)
    logger.info(
        "Saved the tagger in %s (%s).", arguments.output, ", ".join(f"{k}: {v}" for k, v in tagger.settings.items())
    )
    if model is not None and arguments.memory:
        model.add_examples(confident_examples(tagger, texts, model), case_sensitive=True, adapt=True)
        check_new_folder(arguments.memory, remedy, arguments.overwrite)
        model.save_pretrained(arguments.memory)
        logger.info(
            "Saved a copy tagger in %s, with %s model-labelled examples.", arguments.memory, f"{model.num_examples:,}"
        )
