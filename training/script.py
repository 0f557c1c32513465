"""What `run_ner_neighbor.py` does with its arguments."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PretrainedConfig, TrainingArguments

from ..configuration_neighbor_tagger import DECODE_OPTIONS, NeighborTaggerConfig
from ..examples_neighbor_tagger import Example
from ..formats.writing import RESULT_WRITERS, open_output
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..storage_neighbor_tagger import MANIFEST, check_target
from .arguments import DataArguments, ModelArguments, NeighborArguments
from .checkpoints import checkpoints, last_checkpoint
from .data import Splits
from .trainer import NeighborTrainer

logger = logging.getLogger("neighbor_tagger")


def load_model(arguments: ModelArguments, max_seq_length: int | None) -> BertForNeighborTokenCopy:
    """A saved tagger with its memory, or a new one over an encoder."""
    name = arguments.model_name_or_path
    if arguments.config_name not in (None, name):
        raise ValueError("--config_name must be left out: the config is that of --model_name_or_path.")
    hub: dict[str, Any] = {
        "cache_dir": arguments.cache_dir,
        "revision": arguments.model_revision,
        "token": arguments.token,
    }
    hub = {key: value for key, value in hub.items() if value is not None}
    given = {
        key: getattr(arguments, key)
        for key in ("preset", "layers", "width", "backend", "exact_up_to", "retrieval", *DECODE_OPTIONS)
    }
    if max_seq_length is not None:
        given |= {"window_size": max_seq_length, "stride": max_seq_length // 4}
    settings = {key: value for key, value in given.items() if value is not None}
    if PretrainedConfig.get_config_dict(name, **hub)[0].get("model_type") != NeighborTaggerConfig.model_type:
        model = BertForNeighborTokenCopy.from_encoder(name, primer=False, **settings, **hub)
    elif fixed := settings.keys() & {"preset", "layers", "width"}:
        raise ValueError(f"--{min(fixed)} is for a new model, and {name} is a tagger already.")
    else:
        model = BertForNeighborTokenCopy.from_pretrained(name, **settings, **hub)
    if arguments.tokenizer_name not in (None, name):
        model.tokenizer = AutoTokenizer.from_pretrained(arguments.tokenizer_name, **hub)
    return model


def _checkpoint(training: TrainingArguments, data: DataArguments, model_name: str) -> str | None:
    """Where training starts. A folder with unfinished checkpoints is resumed, and a finished model is kept."""
    given, folder = training.resume_from_checkpoint, Path(training.output_dir)
    check_target(folder, None)
    if given not in (None, True, "True", "true"):
        return given
    if data.overwrite_output_dir and given is None:
        return None
    last, saved = last_checkpoint(training.output_dir), folder / MANIFEST
    is_unfinished = last is not None and (not saved.exists() or last.stat().st_mtime > saved.stat().st_mtime)
    if given is None and saved.exists() and not is_unfinished:
        if last is None and os.path.isdir(model_name) and folder.samefile(model_name):
            return None
        raise FileExistsError(f"{folder} holds a model. Choose another --output_dir, or pass --overwrite_output_dir.")
    if last is not None:
        logger.info("Resuming from %s. To start again, pass --overwrite_output_dir.", last)
    return None if last is None else str(last)


def _drop_checkpoints(trainer: NeighborTrainer, model_name: str) -> None:
    """Those of an earlier run, which a resumed one could take for its own."""
    trainer.accelerator.wait_for_everyone()
    for path in checkpoints(trainer.args.output_dir) if trainer.args.should_save else ():
        if path.resolve() != Path(model_name).resolve():
            shutil.rmtree(path)


def _report(trainer: NeighborTrainer, split: str, metrics: dict[str, Any]) -> None:
    trainer.log_metrics(split, metrics)
    trainer.save_metrics(split, metrics)


def _predict(trainer: NeighborTrainer, inputs: Any) -> None:
    if inputs and isinstance(inputs[0], Example):
        results, _, metrics = trainer.predict(inputs, metric_key_prefix="predict")
        _report(trainer, "predict", metrics)
    else:
        results = trainer.tag(inputs)
    if trainer.is_world_process_zero():
        with open_output(os.path.join(trainer.args.output_dir, "predictions.txt")) as file:
            file.writelines(" ".join(result.tags) + "\n" for result in results)
        with open_output(os.path.join(trainer.args.output_dir, "predictions.jsonl")) as file:
            RESULT_WRITERS["jsonl"]((({}, result) for result in results), file)


def run(model_args: ModelArguments, data: DataArguments, neighbors: NeighborArguments, args: TrainingArguments) -> None:
    if not (args.do_train or args.do_eval or args.do_predict):
        raise ValueError("There is nothing to do. Pass --do_train, --do_eval or --do_predict.")
    if data.memory_file and args.do_train and args.eval_strategy != "no":
        raise ValueError("--memory_file takes effect after training, so it goes with --eval_strategy no.")
    checkpoint = _checkpoint(args, data, model_args.model_name_or_path) if args.do_train else None
    splits = Splits(data, model_args)
    with args.main_process_first(desc="reading data"):  # every file is read before any time is spent
        train = splits.examples("train") if args.do_train or (splits.has("train") and not data.memory_file) else []
        validation = splits.examples("validation") if args.do_eval else None
        test = splits.inputs() if args.do_predict else []
        memory = splits.examples("memory") if data.memory_file else None
    model = load_model(model_args, data.max_seq_length)
    trainer = NeighborTrainer(model, args, train, validation, neighbors, data.return_entity_level_metrics)
    if args.do_train:
        if checkpoint is None and data.overwrite_output_dir:
            _drop_checkpoints(trainer, model_args.model_name_or_path)
        metrics = trainer.train(checkpoint).metrics
        trainer.save_model()
        _report(trainer, "train", {**metrics, "train_samples": len(train)})
        trainer.save_state()
    elif not model.labels and memory is None:
        if not train:
            raise ValueError("An encoder has no examples to copy from. Give --memory_file or --train_file.")
        memory = train
    if memory is not None:
        model.replace_examples(memory)
    if args.do_eval:
        _report(trainer, "eval", trainer.evaluate())
    if args.do_predict:
        _predict(trainer, test)
    if args.push_to_hub and not args.do_train:
        trainer.push_to_hub("Upload model")
