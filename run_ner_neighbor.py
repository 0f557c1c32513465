"""Train a copy tagger's encoder. Takes the flags of transformers' `run_ner.py`, or one JSON file of them.

accelerate launch run_ner_neighbor.py --model_name_or_path google-bert/bert-base-cased \\
    --train_file train.conll --validation_file dev.conll --do_train --do_eval --output_dir tagger
"""

import sys
from collections.abc import Sequence

from transformers import HfArgumentParser, TrainingArguments, set_seed

from neighbor_tagger.app.cli import reporting
from neighbor_tagger.training.arguments import DataArguments, ModelArguments, NeighborArguments
from neighbor_tagger.training.script import run


def main(argv: Sequence[str]) -> int:
    parser = HfArgumentParser((ModelArguments, DataArguments, NeighborArguments, TrainingArguments))

    def parse_and_run() -> None:
        is_file = len(argv) == 1 and argv[0].endswith(".json")
        arguments = parser.parse_json_file(argv[0]) if is_file else parser.parse_args_into_dataclasses(list(argv))
        set_seed(arguments[-1].seed)
        run(*arguments)

    return reporting(parse_and_run)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
