"""`NeighborTrainer` and its neighbors."""

import copy
import math
import shutil

import pytest
import torch
from datasets import Dataset
from samples import PLAIN_ROWS, TEXTS, assert_same, by_context, random_rows, row, typed
from seqeval.metrics import f1_score
from transformers import TrainerCallback, TrainingArguments

from neighbor_tagger import BertForNeighborTokenCopy, NeighborArguments, NeighborTrainer, evaluate
from neighbor_tagger.batching_neighbor_tagger import make_batch
from neighbor_tagger.linear_neighbor_tagger import linear
from neighbor_tagger.training.metrics import TaggingMetric


@pytest.fixture
def new_trainer(steady, tmp_path):
    def make(rows, dev=None, neighbors=(), model=None, callbacks=None, **options):
        defaults = {"num_train_epochs": 2, "learning_rate": 1e-3, "logging_steps": 1, "save_strategy": "no"}
        args = TrainingArguments(str(tmp_path / "out"), use_cpu=True, disable_tqdm=True, **{**defaults, **options})
        model = BertForNeighborTokenCopy.from_encoder(steady) if model is None else model
        neighbor_args = NeighborArguments(**{"train_neighbors": 3, "adapt": False, **dict(neighbors)})
        return NeighborTrainer(model, args, rows, dev, neighbor_args, callbacks=callbacks)

    return make


def losses(trainer):
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("vectors", ["live", "cached"])
def test_the_loss_is_the_papers_formula(new_trainer, steady, preset, vectors):
    model = BertForNeighborTokenCopy.from_encoder(steady, preset=preset)
    model.add_examples(by_context(12, 0))
    examples = model.list_examples()
    x = model._word_encoder().vectors([lesson.window for lesson in model._lessons(examples)])
    options = {"share_neighbors": False, "neighbor_vectors": vectors}
    trainer = new_trainer(None, neighbors=options, model=model, max_steps=1, per_device_train_batch_size=12)
    trainer.train()
    terms = []
    for i, neighbors in enumerate(trainer.train_dataset["neighbors"]):
        stored = [pair for m in neighbors for pair in zip(x[m], examples[m].tags, strict=True)]
        for x_t, y_t in zip(x[i], examples[i].tags, strict=True):
            weights = [(math.exp(model.config.scale * float(x_t @ x_k)), y_k) for x_k, y_k in stored]
            terms.append(-math.log(sum(w for w, y_k in weights if y_k == y_t) / sum(w for w, _ in weights)))
    assert losses(trainer) == pytest.approx([sum(terms) / len(terms)], rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"bf16": True}, {"gradient_checkpointing": True}])
def test_training_improves_tagging(new_trainer, options):
    trainer, held_out = new_trainer(Dataset.from_list(by_context(200, 0)), **options), by_context(50, 1)
    untrained = copy.deepcopy(trainer.model)
    untrained.add_examples(by_context(200, 0))
    trainer.train()
    assert evaluate(trainer.model, held_out).overall.f1 > max(0.9, evaluate(untrained, held_out).overall.f1)
    assert trainer.evaluate(held_out)["eval_f1"] == evaluate(trainer.model, held_out).overall.f1


def test_neighbors_are_other_sentences_and_hold_every_tag(new_trainer):
    rare = [row("the soup/food was late"), row("we left with a pizza/food of Ada/person"), row("Mars/planet")]
    twins = [typed(f"{start}. We met [Ada](person) in the train.") for start in ("It was late", "A garden")]
    trainer = new_trainer([*random_rows(60), *rare, *twins], neighbors={"train_neighbors": 1}, max_steps=9)
    trainer.train()
    lessons = trainer.model._lessons(trainer.model.list_examples())
    for lesson, neighbors in zip(lessons, trainer.train_dataset["neighbors"], strict=True):
        assert all(lessons[i].window.pieces != lesson.window.pieces for i in neighbors)
        assert set(lesson.tags) - {tag for i in neighbors for tag in lessons[i].tags} <= {"B-planet"}
    assert all(0 <= loss < 50 for loss in losses(trainer))


def test_a_batch_of_unlike_lengths_has_the_same_gradients_in_parts(steady):
    model = BertForNeighborTokenCopy.from_encoder(steady)
    model.add_examples([row(" ".join(["the soup/food was late"] * n)) for n in (1, 2, 30, 3, 4, 29, 5, 6, 7)])
    batch = make_batch([lesson.window for lesson in model._lessons(model.list_examples())], model._processor, "mean")
    direction = torch.randn(len(batch.starts), model.config.width, generator=torch.Generator().manual_seed(0))
    passes = []
    model.encoder.register_forward_hook(lambda *_: passes.append(1))
    ours = model(batch=batch)
    assert len(passes) > 1
    plain = model.similarity(*model._word_encoder().pooled([batch]), batch.follows)
    found, expected = (torch.autograd.grad(x, model.parameters(), direction, allow_unused=True) for x in (ours, plain))
    torch.testing.assert_close((ours, found), (plain, expected), rtol=1e-3, atol=1e-3)


def test_a_large_product_has_the_gradients_of_plain_torch():
    torch.manual_seed(0)
    inputs = [torch.randn(size, requires_grad=True) for size in ((4, 30, 200), (300, 200), (300,))]
    direction = torch.randn(4, 30, 300)
    products = (f(*inputs).div_(2) for f in (linear, torch.nn.functional.linear))  # Longformer does this in place
    found, expected = (torch.autograd.grad(product, inputs, direction) for product in products)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_accumulation_gives_the_same_losses(new_trainer):
    whole = new_trainer(by_context(45, 0), per_device_train_batch_size=8)
    parts = new_trainer(by_context(45, 0), per_device_train_batch_size=2, gradient_accumulation_steps=4)
    whole.train()
    parts.train()
    assert losses(parts) == pytest.approx(losses(whole), rel=1e-3, abs=1e-6)


def test_changed_weights_or_data_never_reuse_neighbor_ids(new_trainer, tmp_path):
    def ids(trainer, checkpoint=None):
        trainer.train(checkpoint)
        return list(trainer.train_dataset["neighbors"])

    rows, checkpoint = by_context(40, 0), str(tmp_path / "out" / "checkpoint-5")
    trainer = new_trainer(rows, save_strategy="epoch")
    first = ids(trainer)
    assert ids(new_trainer(rows)) == ids(new_trainer(rows), checkpoint) == first
    assert ids(new_trainer(rows, model=trainer.model)) != first
    assert ids(new_trainer(by_context(40, 1))) != first
    with pytest.raises(ValueError, match="other examples"):
        ids(new_trainer(rows[1:]), checkpoint)
    with BertForNeighborTokenCopy.editing(checkpoint) as saved:
        saved.adapt()
    assert ids(new_trainer(rows), checkpoint) != first


def test_every_checkpoint_tags_and_the_best_is_loaded(new_trainer, tmp_path):
    class Remember(TrainerCallback):
        def on_save(self, args, state, control, model, **_):
            results[state.global_step] = copy.deepcopy(model).tag(TEXTS)

    results = {}
    options = {"save_strategy": "steps", "save_steps": 2, "callbacks": [Remember()]}
    new_trainer(by_context(24, 0), **options).train()
    for step, expected in results.items():
        assert_same(BertForNeighborTokenCopy.from_pretrained(tmp_path / f"out/checkpoint-{step}").tag(TEXTS), expected)
    shutil.rmtree(tmp_path / "out")
    worst = {"load_best_model_at_end": True, "eval_strategy": "steps", "eval_steps": 2, "greater_is_better": True}
    trainer = new_trainer(by_context(24, 0), by_context(9, 1), **options, **worst)
    trainer.train()
    assert trainer.state.best_global_step < trainer.state.global_step
    assert_same(trainer.model.tag(TEXTS), results[trainer.state.best_global_step])
    assert trainer.evaluate()["eval_loss"] == pytest.approx(trainer.state.best_metric, abs=1e-4)


def test_long_raw_text_and_plain_tags(new_trainer):
    long = [typed(" ".join([f"we met [Ada](person) {word}"] * 60)) for word in ("there", "today")]
    for rows in (long, PLAIN_ROWS):
        trainer = new_trainer(rows, neighbors={"adapt": True})
        trainer.train()
        output = trainer.predict(rows)
        assert (output.metrics["test_f1"], output.metrics["test_in_memory"]) == (1, 2)
        assert [result.tags for result in output.predictions] == output.label_ids


def test_an_unchecked_label_is_not_trained_away(new_trainer):
    """Against a memory whose O words were never checked for food, food words have nothing to be told from."""
    old = [row(f"the soup {word}", checked_labels=["city"]) for word in ("was", "left", "rose")]
    new = [row("soup/food", checked_labels=["food"]), row("flour/food", checked_labels=["food"])]
    trainer = new_trainer([*old, *new], max_steps=1)
    trainer.train()
    assert losses(trainer) == [0]


def test_the_metric_agrees_with_seqeval():
    generator, names = torch.Generator().manual_seed(0), ["O", "B-a", "I-a", "B-b", "I-b"]
    gold, found = ([[names[i] for i in tags] for tags in torch.randint(5, (40, 6), generator=generator)] for _ in "ab")
    scores = TaggingMetric().compute(predictions=found, references=gold)
    assert scores["overall_f1"] == pytest.approx(f1_score(gold, found))


def test_what_cannot_be_trained(new_trainer, model):
    with pytest.raises(ValueError, match="nothing to train on"):
        new_trainer([]).train()
    with pytest.raises(ValueError, match="No two sentences share a tag"):
        new_trainer([row("we met Ada/person")]).train()
    with pytest.raises(FileNotFoundError, match="no checkpoint"):
        new_trainer(random_rows(5)).train(True)
    with pytest.raises(TypeError, match="NeighborTrainer"):
        model(torch.ones(1, 3, dtype=torch.int64), labels=torch.zeros(1, 3))


def test_replacing_the_examples_forgets_what_was_adapted(new_model):
    model = new_model(random_rows(30))
    model.adapt()
    before = model.tag(TEXTS)
    with pytest.raises(ValueError, match="Example 1"):
        model.replace_examples([{"tokens": ["a"]}])
    assert_same(model.tag(TEXTS), before)
    model.replace_examples(PLAIN_ROWS)
    assert_same(model.tag(TEXTS), new_model(PLAIN_ROWS).tag(TEXTS))
