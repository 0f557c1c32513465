"""Tag text by copying tags from similar labelled examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neighbor_tagger.configuration_neighbor_tagger import NeighborTaggerConfig
    from neighbor_tagger.contrastive.dictionary import read_dictionary
    from neighbor_tagger.contrastive.induction import induce
    from neighbor_tagger.contrastive.seeding import confident_examples
    from neighbor_tagger.contrastive.tagger import InducedTagger
    from neighbor_tagger.decoding_neighbor_tagger import decode_dp, decode_marginal
    from neighbor_tagger.examples_neighbor_tagger import Example
    from neighbor_tagger.formats.reading import read_examples
    from neighbor_tagger.formats.writing import write_examples
    from neighbor_tagger.modeling_neighbor_tagger import BertForNeighborTokenCopy
    from neighbor_tagger.pipeline_neighbor_tagger import NeighborTaggerPipeline
    from neighbor_tagger.results_neighbor_tagger import Result
    from neighbor_tagger.training.arguments import NeighborArguments
    from neighbor_tagger.training.evaluation import evaluate
    from neighbor_tagger.training.trainer import NeighborTrainer

__version__ = "0.1.0"
__all__ = [
    "BertForNeighborTokenCopy",
    "Example",
    "InducedTagger",
    "NeighborArguments",
    "NeighborTaggerConfig",
    "NeighborTaggerPipeline",
    "NeighborTrainer",
    "Result",
    "confident_examples",
    "decode_dp",
    "decode_marginal",
    "evaluate",
    "induce",
    "read_dictionary",
    "read_examples",
    "write_examples",
]

# Each name is imported on first use, so that `neighbor-tagger --help` and reading a file do not wait for torch.
_MODULES = {
    "BertForNeighborTokenCopy": "modeling_neighbor_tagger",
    "Example": "examples_neighbor_tagger",
    "InducedTagger": "contrastive.tagger",
    "NeighborArguments": "training.arguments",
    "NeighborTaggerConfig": "configuration_neighbor_tagger",
    "NeighborTaggerPipeline": "pipeline_neighbor_tagger",
    "NeighborTrainer": "training.trainer",
    "Result": "results_neighbor_tagger",
    "confident_examples": "contrastive.seeding",
    "decode_dp": "decoding_neighbor_tagger",
    "decode_marginal": "decoding_neighbor_tagger",
    "evaluate": "training.evaluation",
    "induce": "contrastive.induction",
    "read_dictionary": "contrastive.dictionary",
    "read_examples": "formats.reading",
    "write_examples": "formats.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'neighbor_tagger' has no attribute {name!r}")
    return getattr(import_module(f"neighbor_tagger.{_MODULES[name]}"), name)
