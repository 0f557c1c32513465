"""From arguments to examples and models. torch is imported only once the user's files have been read."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import neighbor_tagger

from ..examples_neighbor_tagger import Example
from ..formats.reading import read_examples
from .arguments import READING, chosen

if TYPE_CHECKING:
    from ..modeling_neighbor_tagger import BertForNeighborTokenCopy


def read_files(paths: Sequence[str], arguments: Namespace) -> list[Example]:
    options = chosen(arguments, READING)
    return [example for path in paths for example in read_examples(path, format=arguments.input_format, **options)]


def device(arguments: Namespace) -> str:
    import torch

    name = arguments.device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"The device {name!r} cannot be used here: {str(error).splitlines()[0][:200]}") from None
    return name


def new_model(arguments: Namespace, **settings: Any) -> "BertForNeighborTokenCopy":
    encoder = [arguments.encoder] if arguments.encoder else []
    return neighbor_tagger.BertForNeighborTokenCopy.from_encoder(*encoder, device=device(arguments), **settings)


def open_model(arguments: Namespace, must_be_folder: bool = False) -> "BertForNeighborTokenCopy":
    if must_be_folder and not os.path.isdir(arguments.model):
        raise FileNotFoundError(f"There is no model folder {arguments.model}.")
    return neighbor_tagger.BertForNeighborTokenCopy.from_pretrained(arguments.model).to(device(arguments))


def open_tagger(arguments: Namespace) -> Any:
    """A model, or the tagger that `induce` made."""
    from ..storage_neighbor_tagger import INDUCED

    if os.path.isfile(os.path.join(arguments.model, INDUCED)):
        return neighbor_tagger.InducedTagger.from_pretrained(arguments.model)
    return open_model(arguments)


@contextmanager
def edit_model(arguments: Namespace) -> Iterator["BertForNeighborTokenCopy"]:
    with neighbor_tagger.BertForNeighborTokenCopy.editing(arguments.model) as model:
        yield model.to(device(arguments))
