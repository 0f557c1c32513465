"""Finding a checkpoint, and taking a model and its neighbors back from one."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from safetensors import safe_open
from transformers.trainer import TRAINER_STATE_NAME

from ..configuration_neighbor_tagger import VECTOR_SETTINGS
from ..examples_neighbor_tagger import Example
from ..memory_neighbor_tagger import digest
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy

NEIGHBORS_FILE = "neighbors.safetensors"


def checkpoints(folder: str) -> list[Path]:
    """The latest first."""
    numbered = [path for path in Path(folder).glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    return sorted(numbered, key=lambda path: -int(path.name.partition("-")[2]))


def last_checkpoint(folder: str) -> Path | None:
    """The latest whole one. The Trainer's state is written last, so a run that was killed while saving lacks it."""
    for path in checkpoints(folder):
        with suppress(FileNotFoundError, ValueError):
            json.loads((path / TRAINER_STATE_NAME).read_bytes())
            return path
    return None


def data_digest(examples: Iterable[Example], train_neighbors: int) -> str:
    """Of all that neighbor ids depend on, besides the weights."""
    rows = sorted((e.text, e.offsets, e.spans, sorted(e.checked_labels or ())) for e in examples)
    return digest(json.dumps([rows, train_neighbors]).encode())


def restore(model: BertForNeighborTokenCopy, checkpoint: str | Path) -> None:
    """Give `model` the checkpoint's weights and memory."""
    saved = BertForNeighborTokenCopy.from_pretrained(checkpoint)
    for name in ("encoder_config", *VECTOR_SETTINGS):
        if getattr(saved.config, name) != json.loads(json.dumps(getattr(model.config, name))):
            raise ValueError(f"{checkpoint} is of a model with another {name}, so this one cannot go on from it.")
    model.load_state_dict(saved.state_dict())
    model.config.fitted = saved.config.fitted
    model._commit(saved._snapshot.memory)


def saved_neighbors(checkpoint: Path, data: str, weights: str) -> Path | None:
    """The checkpoint's neighbor ids and vectors, unless its weights or memory have changed since they were saved."""
    path = checkpoint / NEIGHBORS_FILE
    if not path.is_file():
        return None
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    if metadata["data"] != data:
        raise ValueError(
            f"{checkpoint} was trained on other examples or with another train_neighbors, so it cannot be resumed. "
            "To train it further on these, start a new run with it as the model."
        )
    return path if metadata["model"] == weights else None
