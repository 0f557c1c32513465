"""Training the encoder: the rows of the paper's tables, one part each, and what an epoch costs."""

import copy
import math
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from classifier import Classifier
from data import DEFAULT_ENCODER, DEVICE, DOMAINS, Bench, f1, plot, print_table, timed
from teaching import fine_tuned_on
from transformers import (
    DataCollatorForTokenClassification,
    PrinterCallback,
    Trainer,
    TrainingArguments,
    set_seed,
)

from neighbor_tagger import BertForNeighborTokenCopy, Example, NeighborArguments, NeighborTrainer
from neighbor_tagger.training.checkpoints import last_checkpoint
from neighbor_tagger.training.evaluation import score

BASE = "google-bert/bert-base-cased"
HAS_BF16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
TASKS: dict[str, tuple[str, Any]] = {
    "ner": ("conll2003/{}.txt", 4),
    "chunks": ("conll2003/{}.txt", 3),
    "upos": ("ewt/{}.conllu", "upos"),
    "xpos": ("ewt/{}.conllu", "xpos"),
    **{domain: (f"crossner/{domain}/{{}}.txt", 2) for domain in DOMAINS},
}
EPOCHS = {"ner": 3, "upos": 1, "xpos": 1, "chunks": 1}
FEW_EXAMPLES: dict[str, Any] = {
    "num_train_epochs": 10,
    "per_device_train_batch_size": 4,
    "learning_rate": 8e-5,
    "train_sampling_strategy": "random",
    "dropout": None,
}
FOR_FINER_TAGS = {"layers": [8, 10, 12], "num_neighbors": 400}
COSTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5)
TIMED_STEPS = 50  # one whole round of `group_by_length`, from the longest sentences to the shortest


def split(bench: Bench, task: str, name: str) -> list[Example]:
    path, column = TASKS[task]
    return bench.read(path.format(name), tag_column=column)


def arguments(bench: Bench, name: str, **options: Any) -> TrainingArguments:
    defaults = {
        "num_train_epochs": 1,
        "per_device_train_batch_size": 32,
        "learning_rate": 1e-4,
        "train_sampling_strategy": "group_by_length",
        "save_steps": 500,
        "warmup_steps": 0.06,
        "bf16": HAS_BF16,
        "use_cpu": DEVICE == "cpu",
        "save_total_limit": 1,
        "logging_strategy": "no",
        "disable_tqdm": True,
        "seed": 0,
    }
    return TrainingArguments(str(bench.output / name), **{**defaults, **options})


def untrained(encoder: str = BASE, **settings: Any) -> BertForNeighborTokenCopy:
    defaults = {"device": DEVICE, "primer": False, "backend": "bf16" if HAS_BF16 else "torch"}
    return BertForNeighborTokenCopy.from_encoder(encoder, **{**defaults, **settings})


def trainer(
    model: BertForNeighborTokenCopy, examples: Sequence[Example], args: TrainingArguments, **neighbors: Any
) -> NeighborTrainer:
    made = NeighborTrainer(model, args, examples, neighbor_args=NeighborArguments(**{"dropout": 0, **neighbors}))
    made.remove_callback(PrinterCallback)
    return made


def trained(
    bench: Bench, name: str, task: str, settings: dict[str, Any], dropout: float | None = 0, **options: Any
) -> BertForNeighborTokenCopy:
    """The model kept under `name`, trained first if need be. A stopped run goes on from its last checkpoint."""
    folder = bench.output / name
    if not (folder / "manifest.json").exists():
        model = untrained(**settings)
        run = trainer(model, split(bench, task, "train"), arguments(bench, name, **options), dropout=dropout)
        run.train(last_checkpoint(str(folder)) is not None)
        run.save_model()
    return BertForNeighborTokenCopy.from_pretrained(folder).to(DEVICE)


def trained_on(bench: Bench, task: str) -> BertForNeighborTokenCopy:
    if task == "upos-top":
        return trained(bench, f"trained-{task}", "upos", FOR_FINER_TAGS, num_train_epochs=2)
    if task in DOMAINS:
        return trained(bench, f"trained-{task}", task, {"encoder": DEFAULT_ENCODER}, **FEW_EXAMPLES)
    return trained(bench, f"trained-{task}", task, {}, num_train_epochs=EPOCHS[task])


def moved(bench: Bench, source: str | None, target: str) -> BertForNeighborTokenCopy:
    """The encoder trained on `source`, or an untrained one, with the target's examples and nothing fitted."""
    model = trained_on(bench, source) if source else untrained()
    model.replace_examples(split(bench, target, "train"))
    return model


def tested(bench: Bench, name: str, task: str, build: Callable[[], BertForNeighborTokenCopy]) -> list[float]:
    """Test F1 (for plain tags, accuracy) with marginal and with dp decoding."""

    def measure() -> list[float]:
        model, test = build(), split(bench, task, "test")
        return [f1(model, test), f1(model, test, decode="dp")]

    return bench.once(f"paper-{name}", measure)


def print_rows(rows: dict[str, Sequence[float]]) -> None:
    print_table(["test", "marginal", "dp"], ([name, *(f"{x:.2f}" for x in row)] for name, row in rows.items()))


def same_task(bench: Bench, task: str) -> list[float]:
    return tested(bench, task, task, partial(trained_on, bench, task))


def transfer(bench: Bench, source: str, targets: Sequence[str]) -> None:
    def mean(task: str | None) -> list[float]:
        rows = [tested(bench, f"{task}-to-{to}", to, partial(moved, bench, task, to)) for to in targets]
        return [statistics.mean(column) for column in zip(*rows, strict=True)]

    print_rows({f"{source} → {', '.join(targets)}": mean(source), "the untrained encoder": mean(None)})


def ner(bench: Bench) -> None:
    print_rows({"CoNLL NER": same_task(bench, "ner")})


def ner_paper_preset(bench: Bench) -> None:
    build = partial(trained, bench, "trained-paper-preset", "ner", {"preset": "paper"})
    print_rows({"CoNLL NER, the paper's preset": tested(bench, "preset", "ner", build)})


def upos(bench: Bench) -> None:
    print_rows({"Universal POS": same_task(bench, "upos")})


def xpos(bench: Bench) -> None:
    print_rows({"Penn POS": same_task(bench, "xpos")})


def upos_to_xpos(bench: Bench) -> None:
    transfer(bench, "upos", ["xpos"])


def upos_to_xpos_tuned(bench: Bench) -> None:
    build = partial(moved, bench, "upos-top", "xpos")
    print_rows({"upos → xpos, with the settings for finer tags": tested(bench, "upos-top-to-xpos", "xpos", build)})


def chunks_to_ner(bench: Bench) -> None:
    transfer(bench, "chunks", ["ner"])


def ner_to_crossner(bench: Bench) -> None:
    transfer(bench, "ner", DOMAINS)


def crossner_trained(bench: Bench) -> None:
    rows = {domain: same_task(bench, domain) for domain in DOMAINS}
    print_rows({**rows, "mean": [statistics.mean(column) for column in zip(*rows.values(), strict=True)]})
    peer = statistics.mean(fine_tuned_on(bench, domain)["test"]["well_formed"] for domain in DOMAINS)
    print(f"The fine-tuned classifier, well-formed: {peer:.2f}\n")


def segment_costs(bench: Bench) -> None:
    """F1 and segments per sentence on CoNLL dev, for the encoder trained on it and for the one trained on chunks."""
    dev = split(bench, "ner", "dev")

    def measure(build: Callable[[], BertForNeighborTokenCopy]) -> list[tuple[float, float]]:
        model = build()
        runs = (model.tag(dev, decode="dp", segment_cost=cost) for cost in COSTS)
        return [(100 * score(dev, run).overall.f1, statistics.mean(len(r.segments) for r in run)) for run in runs]

    builds = {"trained on NER": partial(trained_on, bench, "ner"), "on chunks": partial(moved, bench, "chunks", "ner")}
    lines = {name: bench.once(f"costs-{name.split()[-1]}", partial(measure, build)) for name, build in builds.items()}
    with plot(bench, "segment_cost", panels=2) as panels:
        for column, (axes, title) in enumerate(zip(panels, ("CoNLL dev F1", "segments per sentence"), strict=True)):
            values = {name: [pair[column] for pair in pairs] for name, pairs in lines.items()}
            print_table([title, *COSTS], ([name, *(f"{x:.2f}" for x in row)] for name, row in values.items()))
            for name, row in values.items():
                axes.plot(COSTS, row, marker="o", label=name)
            axes.set(xlabel="segment_cost", ylabel=title)


def _classifier_trainer(examples: Sequence[Example], args: TrainingArguments) -> Trainer:
    """As in `run_ner.py`, but like ours without dropout."""
    peer = Classifier(BASE, sorted({label for example in examples for label in example.labels}))
    for module in peer.model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    rows = []
    for example in examples:
        row, tags = peer.tokenizer(example.words, is_split_into_words=True), example.tags
        owners = row.word_ids()
        is_first = [word is not None and word != before for before, word in zip([None, *owners], owners, strict=False)]
        labels = [peer.names.index(tags[w]) if first else -100 for w, first in zip(owners, is_first, strict=True)]
        rows.append({**row, "labels": labels})
    return Trainer(peer.model, args, DataCollatorForTokenClassification(peer.tokenizer), rows)


def _step_seconds(run: Trainer) -> float:
    """Through the plain `Trainer.train`, which does not encode a memory afterwards."""
    run.remove_callback(PrinterCallback)
    return Trainer.train(run).metrics["train_runtime"] / run.state.global_step


def epoch_cost(bench: Bench) -> None:
    """One CoNLL epoch, in the paper's batches of 16. Live has its 50 neighbors; it and the classifier run 50 steps."""
    examples = list({example.id: example for example in split(bench, "ner", "train")}.values())
    args = partial(arguments, bench, "cost", save_strategy="no", bf16=DEVICE == "cuda", per_device_train_batch_size=16)
    steps = math.ceil(len(examples) / args().per_device_train_batch_size)

    def measure() -> dict[str, float]:
        if DEVICE == "cuda":  # a first epoch also plans a kernel for each shape
            _step_seconds(_classifier_trainer(examples, args()))
        model = untrained(backend="bf16" if DEVICE == "cuda" else "torch")
        filling = timed(partial(model.add_examples, examples))[1]
        classifier = _step_seconds(_classifier_trainer(examples, args(max_steps=TIMED_STEPS)))
        options = {"neighbor_vectors": "live", "recent_steps": 0, "share_neighbors": False, "train_neighbors": 50}
        live = _step_seconds(trainer(copy.deepcopy(model), [], args(max_steps=TIMED_STEPS), **options))
        cached = trainer(model, [], args()).train().metrics
        return {
            "a classifier's epoch": classifier * steps,
            "a cached epoch, with its refresh": cached["train_runtime"],
            "a live epoch": live * steps,
            "the first fill": filling + cached["first_fill_runtime"],
            "the final encoding": cached["final_encoding_runtime"],
        }

    seconds = bench.once(f"epoch-cost-{DEVICE}", measure)
    rows = ([name, value, f"{value / next(iter(seconds.values())):.2f}"] for name, value in seconds.items())
    print_table([DEVICE, "seconds", "× the classifier"], rows)


def staleness(bench: Bench) -> None:
    """CoNLL dev F1 of the lowest four layers, after two epochs on 2,000 sentences."""
    examples = sorted(split(bench, "ner", "train"), key=lambda example: example.id)[:2000]
    variants: dict[str, dict[str, Any]] = {
        "live": {"neighbor_vectors": "live"},
        "cached": {},
        "cached, never refreshed": {"refreshes_per_epoch": 0},
        "cached, without recent steps or sharing": {"recent_steps": 0, "share_neighbors": False},
    }

    def measure(options: dict[str, Any], seed: int) -> float:
        set_seed(seed)
        model = untrained(layers=[2, 4])
        args = arguments(bench, "staleness", num_train_epochs=2, save_strategy="no", seed=seed)
        trainer(model, examples, args, **options).train()
        return f1(model, split(bench, "ner", "dev"))

    def row(name: str) -> list[str]:
        scores = [bench.once(f"staleness-{name}-{i}", partial(measure, variants[name], i)) for i in range(3)]
        return [name, *(f"{x:.2f}" for x in (*scores, statistics.mean(scores)))]

    print_table(["neighbor vectors", "seed 0", "seed 1", "seed 2", "mean"], map(row, variants))


PARTS = (
    *(ner, ner_paper_preset, upos, xpos, upos_to_xpos, upos_to_xpos_tuned, chunks_to_ner, ner_to_crossner),
    *(crossner_trained, segment_costs, epoch_cost, staleness),
)
