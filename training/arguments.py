"""The options of training, and the flags of `run_ner_neighbor.py`. Those of `run_ner.py` keep their names."""

from dataclasses import dataclass, field
from typing import Any

from ..values_neighbor_tagger import BACKENDS, check_choice, check_number


def _option(default: Any, help: str, **metadata: Any) -> Any:
    return field(default=default, metadata={"help": help, **metadata})


def _ignored(default: Any, reason: str) -> Any:
    return _option(default, f"Accepted for run_ner.py's sake, and without effect: {reason}.")


@dataclass
class NeighborArguments:
    """Where the words of a training step copy from, and what else the Trainer's own arguments do not cover."""

    train_neighbors: int = _option(10, "Neighbors of each sentence, found once before training.")
    neighbor_vectors: str = _option(
        "cached", "live encodes the neighbors at every step; cached keeps their vectors.", choices=("cached", "live")
    )
    refreshes_per_epoch: float = _option(1.0, "How often every cached neighbor is encoded again.")
    share_neighbors: bool = _option(True, "Each sentence also copies from the neighbors of the others in its step.")
    recent_steps: int = _option(4, "It also copies from the sentences of this many steps before, which are fresh.")
    adapt: bool = _option(True, "After training, adapt the similarity to the examples.")
    dropout: float | None = _option(None, "In place of the encoder's own. On a CPU, 0 makes a step much shorter.")

    def __post_init__(self) -> None:
        check_number("train_neighbors", self.train_neighbors, 1, whole=True)
        check_choice("neighbor_vectors", self.neighbor_vectors, ("cached", "live"))
        check_number("refreshes_per_epoch", self.refreshes_per_epoch, 0)
        check_number("dropout", self.dropout or 0, 0, 0.99)
        check_number("recent_steps", self.recent_steps, 0, whole=True)


@dataclass
class ModelArguments:
    model_name_or_path: str = field(metadata={"help": "An encoder or a neighbor-tagger model: a Hub name or folder."})
    config_name: str | None = _option(None, "Must be the same as --model_name_or_path, if given.")
    tokenizer_name: str | None = _option(None, "A tokenizer to use in place of the encoder's own.")
    cache_dir: str | None = _option(None, "Where downloads are kept.")
    model_revision: str | None = _option(None, "A branch, tag or commit of the model.")
    token: str | None = _option(None, "A Hub token.")
    trust_remote_code: bool = _ignored(False, "an encoder's own code is never run")
    ignore_mismatched_sizes: bool = _ignored(False, "no weight belongs to a label")
    preset: str | None = _option(None, "paper: the settings of 2019.", choices=("default", "paper"))
    layers: list[int] | None = _option(None, "The encoder layers that describe a word. Higher ones are dropped.")
    width: int | None = _option(None, "Values stored per word.")
    backend: str | None = _option(None, "What runs the encoder outside training steps.", choices=BACKENDS)
    exact_up_to: int | None = _option(None, "The words past which the memory is searched approximately.")
    retrieval: str | None = _option(None, "How tagging finds neighbors.", choices=("word", "sentence"))
    decode: str | None = _option(None, "Tag word by word, or copy whole segments.", choices=("marginal", "dp"))
    segment_cost: float | None = _option(None, "Under dp, the cost of starting a segment.")
    num_neighbors: int | None = _option(None, "How many stored sentences tagging copies from.")
    well_formed: bool | None = _option(None, "Let I-x follow only B-x or I-x.")
    min_score: float | None = _option(None, "Leave out spans with a lower score.")


@dataclass
class DataArguments:
    task_name: str = _option("ner", "ner, pos or chunk: picks a data set's column of tags, such as pos_tags.")
    dataset_name: str | None = _option(None, "A data set on the Hub, or a folder that `datasets` reads.")
    dataset_config_name: str | None = _option(None, "Its configuration.")
    train_file: str | None = _option(None, "Labelled text, in any format that read_examples reads.")
    validation_file: str | None = _option(None, "The same, for --do_eval.")
    test_file: str | None = _option(None, "The same, or JSON, CSV or Parquet without tags, for --do_predict.")
    memory_file: str | None = _option(None, "Evaluate and predict with these examples as the memory, fitting nothing.")
    text_column_name: str | None = _option(None, "The column with the words.")
    label_column_name: str | None = _option(None, "The column with the tags: a name, a number from 1, upos or xpos.")
    tag_names: list[str] | None = _option(None, "The names of tags that are given as numbers, from 0 up.")
    scheme: str | None = _option(None, "How tags mark spans: bio, io or plain. By default the tags decide.")
    encoding: str | None = _option(None, "The files' text encoding, if not UTF-8.")
    max_seq_length: int | None = _option(None, "The most pieces in one encoder input. Longer text is never cut off.")
    max_train_samples: int | None = _option(None, "Use only the first examples for training.")
    max_eval_samples: int | None = _option(None, "The same, for evaluation.")
    max_predict_samples: int | None = _option(None, "The same, for prediction.")
    return_entity_level_metrics: bool = _option(False, "Report each label's scores too.")
    overwrite_output_dir: bool = _option(False, "Replace the model or the checkpoints that --output_dir holds.")
    overwrite_cache: bool = _ignored(False, "nothing is cached between runs")
    preprocessing_num_workers: int | None = _ignored(None, "preparing the data takes seconds")
    pad_to_max_length: bool = _ignored(False, "batches are padded to their longest sentence")
    label_all_tokens: bool = _ignored(False, "tags belong to words, not pieces")
