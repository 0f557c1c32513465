"""`NeighborTrainer`: transformers' Trainer, for a model that copies its tags."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor, nn
from transformers import Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_utils import PredictionOutput, speed_metrics

from ..batching_neighbor_tagger import Batch
from ..encoding_neighbor_tagger import WordEncoder
from ..examples_neighbor_tagger import Example
from ..hub_neighbor_tagger import open_repository
from ..memory_neighbor_tagger import Memory
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..results_neighbor_tagger import Result
from ..rows_neighbor_tagger import RowOptions, examples_from_rows, rows_of
from ..shards_neighbor_tagger import Entry
from .arguments import NeighborArguments
from .checkpoints import NEIGHBORS_FILE, data_digest, last_checkpoint, restore, saved_neighbors
from .course import Course
from .evaluation import gold_examples
from .scoring import judged_tags, tag_metrics, word_losses


class _EndOfStep(TrainerCallback):
    def __init__(self, trainer: "NeighborTrainer") -> None:
        self.trainer = trainer

    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        self.trainer.course.end_step()


class NeighborTrainer(Trainer):
    """Trains the encoder so that words copy their true tags. The projection stays as it is until the end.

    Args:
        train_dataset: Anything that `add_examples` takes. It joins the model's memory, and the whole memory is
            trained on.
        eval_dataset: The same, or a dictionary of such.
        return_entity_level_metrics: Report each label's scores too.
        options: The Trainer's `callbacks`, `optimizers`, `optimizer_cls_and_kwargs` and `model_init`.
    """

    model: BertForNeighborTokenCopy
    course: Course

    def __init__(
        self,
        model: BertForNeighborTokenCopy | None = None,
        args: TrainingArguments | None = None,
        train_dataset: Iterable[Any] | None = None,
        eval_dataset: Any = None,
        neighbor_args: NeighborArguments | None = None,
        return_entity_level_metrics: bool = False,
        **options: Any,
    ) -> None:
        if unused := {"data_collator", "compute_metrics", "compute_loss_func"} & {k for k in options if options[k]}:
            raise ValueError(f"NeighborTrainer brings its own {min(unused)}. Leave it out.")
        args = args or TrainingArguments()
        if args.push_to_hub and args.hub_strategy in ("checkpoint", "all_checkpoints"):
            raise ValueError("Checkpoints hold pickled state, which stays local. Use hub_strategy every_save or end.")
        if args.fsdp or args.deepspeed:
            raise ValueError("NeighborTrainer keeps the whole encoder in each process. Leave out FSDP and DeepSpeed.")
        args.remove_unused_columns, args.label_names, args.length_column_name = False, [], "length"
        args._n_gpu = min(args.n_gpu, 1)  # several GPUs take a process each, from `accelerate launch`
        super().__init__(model=model, args=args, eval_dataset=eval_dataset, **options)
        if not hasattr(self.model, "add_examples"):
            raise TypeError("NeighborTrainer trains a model from BertForNeighborTokenCopy.from_encoder.")
        self.model_accepts_loss_kwargs = True
        self.neighbor_args = neighbor_args or NeighborArguments()
        self.return_entity_level_metrics = return_entity_level_metrics
        self._given = (
            [] if train_dataset is None else examples_from_rows(rows_of(train_dataset), RowOptions(), self.model.plain)
        )
        self._resumed: Path | None = None
        self.add_callback(_EndOfStep(self))

    # Training

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **options: Any) -> Any:
        """As the Trainer's. The metrics also give the seconds before the first step and after the last."""
        if resume_from_checkpoint is True:
            if (last := last_checkpoint(self.args.output_dir)) is None:
                raise FileNotFoundError(f"{self.args.output_dir} holds no checkpoint to resume from.")
            resume_from_checkpoint = str(last)
        if not self._given and not self.model.labels:
            raise ValueError("There is nothing to train on. Give a train_dataset, or a model with examples.")
        self._resumed = None
        self._data = data_digest(self._given or self.model.list_examples(), self.neighbor_args.train_neighbors)
        output = super().train(resume_from_checkpoint, *args, **options)
        start = time.perf_counter()
        if self.neighbor_args.adapt and self.model.similarity is not None:
            self.model._adapt(self.model._snapshot.memory, self.args.seed, not self.args.disable_tqdm, self._encode)
        self._encode_memory()
        output.metrics.update(first_fill_runtime=self._fill_time, final_encoding_runtime=time.perf_counter() - start)
        self.model.eval()
        return output

    def get_train_dataloader(self) -> Any:
        start, model = time.perf_counter(), self.model
        saved = self._resumed and saved_neighbors(self._resumed, self._data, self._model_digest())
        if self._resumed is None:
            model.add_examples(self._given, progress=not self.args.disable_tqdm)
        if model.similarity is not None:
            model.similarity.requires_grad_(False)
        for module in model.encoder.modules():
            if isinstance(module, nn.Dropout) and self.neighbor_args.dropout is not None:
                module.p = self.neighbor_args.dropout
        self.course = Course(model, self.neighbor_args, self.accelerator, saved)
        self.train_dataset, self.data_collator = self.course.dataset, self.course.collator
        self._fill_time = time.perf_counter() - start
        return super().get_train_dataloader()

    def get_batch_samples(self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device) -> Any:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        if not batches:
            return batches, None
        for batch in batches:
            batch["counted"] = batch["windows"].clone()
        size, rows = self._train_batch_size, len(self.train_dataset)
        left_over = rows % (size * self.args.world_size)
        if self.accelerator.gradient_state.end_of_dataloader and left_over and not self.args.dataloader_drop_last:
            # Accelerate fills the last batches with rows that the epoch has had.
            batches[-1]["counted"][max(0, left_over - size * self.args.process_index) :] = -1
        steps_per_epoch = rows / (size * self.args.world_size * self.args.gradient_accumulation_steps)
        return batches, self.course.begin_step(batches, self.state.global_step, steps_per_epoch)

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """The copy loss per word of the whole step. Gradients are averaged over processes, and so is this."""
        vectors = model(batch=Batch(*(inputs[name] for name in Batch._fields)))
        with torch.autocast(vectors.device.type, enabled=False):
            loss = self.course.loss(inputs, vectors.float()) / num_items_in_batch.clamp(min=1) * self.args.world_size
        return (loss, vectors) if return_outputs else loss

    def _own(self, items: Sequence[Any]) -> Sequence[Any]:
        """This process's share. Gathering the shares puts them back in order."""
        size = -(-len(items) // self.args.world_size)
        return items[size * self.args.process_index :][:size]

    def _encode(self, examples: Sequence[Example], encoder: WordEncoder, progress: bool) -> list[Entry]:
        """What the model would do by itself, but divided between the processes."""
        return gather_object(self.model._encode(self._own(examples), encoder, progress))

    def _encode_memory(self) -> None:
        model, fingerprint = self.model, self.model._fingerprint()
        if any(gather_object([model._snapshot.memory.encoded_with != fingerprint])):
            entries = self._encode(model.list_examples(), model._backend_encoder(), not self.args.disable_tqdm)
            model._commit(Memory(encoded_with=fingerprint), entries)

    # Evaluating

    def tag(self, inputs: Sequence[Any], **options: Any) -> list[Result]:
        """`model.tag`, divided between the processes. Each gets every result."""
        self._encode_memory()
        return gather_object(self.model.tag(self._own(inputs), progress=not self.args.disable_tqdm, **options))

    def _judge(self, dataset: Iterable[Any], prefix: str) -> PredictionOutput:
        start = time.time()
        examples: Sequence[Example] = gold_examples(self.model, dataset)
        results = self.tag(examples, marginals=True)
        pairs = list(zip(examples, results, strict=True))
        gold, found = zip(*(judged_tags(*pair) for pair in pairs), strict=True)
        losses = [loss for pair in pairs for loss in word_losses(*pair, self.model.config.label2id)]
        metrics = {
            "loss": sum(losses) / len(losses),
            **tag_metrics(gold, found, examples[0].plain, self.return_entity_level_metrics),
            "samples": len(examples),
            "in_memory": sum(result.in_memory for result in results),
        }
        named = {f"{prefix}_{name}": value for name, value in metrics.items()}
        results = [replace(result, marginals=[]) for result in results]
        return PredictionOutput(results, list(gold), {**named, **speed_metrics(prefix, start, len(examples))})

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: list[str] | None = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Tag the examples as the saved model would, and score them. "loss" is −ln p(the true tag) per word."""
        dataset = self.eval_dataset if eval_dataset is None else eval_dataset
        if dataset is None:
            raise ValueError("There is nothing to evaluate on. Give an eval_dataset.")
        parts = {f"_{name}": part for name, part in dataset.items()} if isinstance(dataset, Mapping) else {"": dataset}
        metrics: dict[str, float] = {}
        for suffix, part in parts.items():
            metrics |= self._judge(part, metric_key_prefix + suffix).metrics
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(
        self, test_dataset: Iterable[Any], ignore_keys: list[str] | None = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """`predictions` holds a `Result` for each example, and `label_ids` its gold tags."""
        output = self._judge(test_dataset, metric_key_prefix)
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, output.metrics)
        return output

    # Checkpoints and the Hub

    def _model_digest(self) -> str:
        return self.model._fingerprint() + data_digest(self.model.list_examples(), 0)

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Tensor] | None = None) -> None:
        """A checkpoint does not wait for the memory to be encoded: that happens when it first tags."""
        folder = output_dir or self.args.output_dir
        self.model.save_pretrained(folder, is_main_process=self.args.should_save, encode=not self.is_in_train)

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        super()._save_optimizer_and_scheduler(output_dir)
        if self.args.should_save:
            self.course.save(Path(output_dir, NEIGHBORS_FILE), {"data": self._data, "model": self._model_digest()})

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        saved_neighbors(Path(resume_from_checkpoint), self._data, "")  # refuses other data before anything changes
        restore(self.model, resume_from_checkpoint)
        self._resumed = Path(resume_from_checkpoint)

    def _load_best_model(self) -> None:
        self.accelerator.wait_for_everyone()
        restore(self.model, self.state.best_model_checkpoint)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Refuses a public repository before any training is spent."""
        self.push_in_progress = None
        if self.is_world_process_zero():
            name = self.args.hub_model_id or Path(self.args.output_dir).absolute().name
            private = self.args.hub_private_repo if private is None else private
            self.hub_model_id = open_repository(name, private, token or self.args.hub_token)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != "end":
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **_: Any,
    ) -> Any:
        """Upload the whole model and nothing else. The repository is private unless `hub_private_repo` is False."""
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        self._encode_memory()
        if not self.is_world_process_zero():
            return None
        self.init_hf_repo(token, private)
        return self.model.push_to_hub(
            self.hub_model_id,
            private=self.args.hub_private_repo if private is None else private,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            commit_message=commit_message,
        )
