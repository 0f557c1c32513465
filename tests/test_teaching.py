"""`adapt`, new labels, `audit`, cross-validation, and moving to another encoder."""

import copy
import json

import numpy as np
import pytest
import torch
from samples import PLAIN_ROWS, ROWS, TEXTS, assert_same, by_context, found, random_rows, row, typed

from neighbor_tagger import BertForNeighborTokenCopy, evaluate, read_examples
from neighbor_tagger.adapting_neighbor_tagger import MAX_WORDS
from neighbor_tagger.app.demo import EXAMPLES
from neighbor_tagger.auditing_neighbor_tagger import left_out_scores
from neighbor_tagger.copying_neighbor_tagger import share_unchecked
from neighbor_tagger.linear_neighbor_tagger import top_columns
from neighbor_tagger.training.folds import split_folds


def test_adapt_learns_what_the_examples_have_in_common(new_model):
    model, held_out = new_model(by_context(150, 0)), by_context(50, 1)
    encoder, before = copy.deepcopy(model.encoder.state_dict()), evaluate(model, held_out).overall.f1
    model.adapt()
    assert evaluate(model, held_out).overall.f1 > max(0.9, before)
    torch.testing.assert_close(model.encoder.state_dict(), encoder, rtol=0, atol=0)


def test_adapt_depends_on_the_seed_and_the_set_of_examples_alone(new_model, tmp_path):
    rows = random_rows(30)
    first, second = new_model(rows), new_model([])
    state = torch.get_rng_state()
    first.adapt(seed=1)
    other = first.similarity.projection.clone()
    with torch.inference_mode():
        first.adapt()
    second.add_examples(rows[::-1], adapt=True)
    assert torch.equal(torch.get_rng_state(), state)
    assert not torch.equal(first.similarity.projection, other)
    assert_same(first.tag(TEXTS), second.tag(TEXTS))
    first.save_pretrained(tmp_path)
    loaded = BertForNeighborTokenCopy.from_pretrained(tmp_path)
    assert loaded.is_adapted
    assert_same(loaded.tag(TEXTS), first.tag(TEXTS))


def test_edits_never_change_the_weights_and_new_labels_work_at_once(new_model):
    model = new_model(random_rows(30))
    model.adapt()
    weights = copy.deepcopy(model.state_dict())
    model.add_examples(random_rows(10, labels=["food"]))
    assert found(model.tag("Ada saw soup in Tokyo")) == [("Ada", "person"), ("soup", "food"), ("Tokyo", "city")]
    torch.testing.assert_close(model.state_dict(), weights, rtol=0, atol=0)


def test_renaming_changes_no_score_of_an_adapted_label_or_a_later_one(new_model, tmp_path):
    model = new_model(random_rows(30))
    model.adapt()
    model.add_examples(random_rows(10, labels=["food"]))
    texts = [*TEXTS, "Ada saw soup in Tokyo"]
    before = model.tag(texts)
    model.rename_label("city", " town")
    model.rename_label("food", "meal")
    model.save_pretrained(tmp_path)
    for old, new in zip(
        before, BertForNeighborTokenCopy.from_pretrained(tmp_path).tag(texts, explain=True), strict=True
    ):
        np.testing.assert_allclose(new.scores, old.scores, atol=1e-4)
        assert all(0 < sum(evidence.weight for evidence in span.evidence) < 1.001 for span in new.spans)


@pytest.mark.parametrize("rows", [ROWS[:1], [row("a"), row("b")], [row("Ada/person"), row("Tokyo/city")]])
def test_adapt_leaves_alone_a_memory_with_nothing_to_learn_from(new_model, rows):
    model = new_model(rows)
    before = model.tag(TEXTS)
    model.adapt()
    assert_same(model.tag(TEXTS), before)


def test_adapt_fits_one_example_of_each_label(new_model):
    model = new_model([row("we met Ada/person there"), row("the train to Tokyo/city")])
    model.adapt()
    assert model.is_adapted
    assert found(model.tag("we saw Ada in Tokyo")) == [("Ada", "person"), ("Tokyo", "city")]


def test_adapt_keeps_the_users_own_settings(new_model, tmp_path):
    model = new_model(random_rows(30), background=0.1)
    model.adapt()
    model.save_pretrained(tmp_path)
    metric = BertForNeighborTokenCopy.from_pretrained(tmp_path).config.metric()
    assert (metric.background, metric.crowding) == (0.1, 0)


def test_adapt_on_plain_tags(new_model):
    model = new_model(PLAIN_ROWS)
    model.adapt()
    assert model.is_adapted
    assert model.tag("A train rose.").tags == ["DET", "NOUN", "VERB", "PUNCT"]


def test_adapt_samples_a_large_memory_and_encodes_each_example_once(new_model):
    model, rows, encoded = new_model([]), random_rows(2600), []
    assert sum(len(one["tokens"]) for one in rows) > MAX_WORDS
    model.encoder.register_forward_pre_hook(lambda _, __, kw: encoded.append(len(kw["input_ids"])), with_kwargs=True)
    model.add_examples([*rows, row("hot soup/food"), row("the soup/food was late")], adapt=True)
    assert sum(encoded) == len(rows) + 2
    assert found(model.tag("Ada saw soup")) == [("Ada", "person"), ("soup", "food")]


def test_an_interrupted_adapt_changes_nothing(model):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = model.tag(TEXTS)
    with model.similarity.register_forward_hook(interrupt), pytest.raises(KeyboardInterrupt):
        model.adapt()
    assert (model.is_adapted, model.tag(TEXTS)) == (False, before)


def test_what_cannot_be_adapted(new_model):
    with pytest.raises(ValueError, match="empty"):
        new_model([]).adapt()
    with pytest.raises(ValueError, match="no similarity to adapt"):
        new_model(preset="paper").adapt()


def without(label, rows):
    return [{**one, "tags": ["O" if tag[2:] == label else tag for tag in one["tags"]]} for one in rows]


@pytest.fixture
def two_generations(new_model):
    """Old examples that leave food unmarked, and a few new ones that leave cities unmarked."""
    model = new_model(without("food", random_rows(300, labels=("city", "food"))))
    new = ["we met soup/food in Tokyo", "Tokyo was soup/food", "the flour/food and Vienna", "on flour/food to Tokyo"]
    model.add_examples(map(row, new))
    return model


@pytest.mark.parametrize("adapt", [False, True])
@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_an_o_says_nothing_about_labels_that_nobody_looked_for(two_generations, adapt, decode):
    if adapt:
        two_generations.adapt()
    result = two_generations.tag("we saw soup in Tokyo .", decode=decode, segment_cost=0.2, explain=True)
    assert found(result) == [("soup", "food"), ("Tokyo", "city")]
    assert sum(evidence.weight for evidence in result.spans[0].evidence) > 0.8


def test_a_checked_o_does_count(new_model):
    model = new_model([])
    model.add_examples(without("food", random_rows(300, labels=("city", "food"))), checked_labels=["city", "food"])
    model.add_examples([row("Tokyo and soup/food")])
    assert found(model.tag("we saw soup in Tokyo")) == [("Tokyo", "city")]


def test_sharing_unchecked_words_equals_the_formula_word_by_word():
    generator = np.random.default_rng(0)
    for _ in range(50):
        checked = np.vstack([generator.random((3, 4)) < 0.5, np.ones(4, dtype=bool)])
        mass = generator.dirichlet(np.ones(12))
        spans, outside = mass[:8], mass[8:]
        expected = np.r_[0, spans]
        for group, share in enumerate(outside):
            odds = [
                0 if checked[group, tag // 2] else spans[tag] / outside[checked[:, tag // 2]].sum() for tag in range(8)
            ]
            expected += share * np.r_[1, odds] / (1 + sum(odds))
        assert share_unchecked(spans[None], outside[None], checked)[0] == pytest.approx(expected)


def test_left_out_scores_equal_fitting_without_each_row():
    generator = torch.Generator().manual_seed(0)
    points, targets = torch.randn(12, 5, generator=generator), torch.randn(12, 3, generator=generator)
    kernel = points @ points.T
    for i, scores in enumerate(left_out_scores(kernel, targets, 0.5)):
        rest = torch.arange(12) != i
        fitted = torch.linalg.solve(kernel[rest][:, rest] + 0.5 * torch.eye(11), targets[rest])
        torch.testing.assert_close(scores, kernel[i, rest] @ fitted, atol=1e-4, rtol=0)


def test_blockwise_top_equals_topk():
    scores = torch.randn(20, 5003, generator=torch.Generator().manual_seed(0))
    scores[0, -1] = 9
    assert torch.equal(top_columns(scores, 12), scores.topk(12).indices)


@pytest.mark.parametrize(
    ("wrong", "text", "label", "suggested"),
    [
        ("we met Ada/city in the train", "Ada", "city", ("B-person",)),
        ("we met Ada/person in Vienna", "Vienna", "O", ("B-city",)),
        ("we met Ada/person in the train/city", "train", "city", ("O",)),
        ("we met Jane/person Austen in the train", "Jane Austen", "person", ("B-person", "I-person")),
    ],
)
def test_audit_finds_the_mistake(new_model, wrong, text, label, suggested):
    first = new_model([*random_rows(150), row(wrong, source="here")]).audit()[0]
    assert (first.source, first.text[first.start : first.end]) == ("here", text)
    assert (first.label, first.suggested_tags) == (label, suggested)
    assert first.evidence[0].label == first.suggested_label == (suggested[0][2:] or "O")
    assert first.example_id not in {evidence.example_id for evidence in first.evidence}


def test_audit_does_not_blame_an_example_for_a_label_it_was_not_checked_for(two_generations):
    flagged = {f.text[f.start : f.end] for f in two_generations.audit(None) if f.label == "O"}
    assert not flagged & {"soup", "flour", "Tokyo", "Vienna"}


def test_folds_keep_documents_together_and_leave_the_model_alone(new_model):
    rows = [{**one, "source": f"doc-{i % 6}"} for i, one in enumerate(random_rows(40))]
    model = new_model([*rows, row("hot soup/food", source="menu"), row("cold soup/food in Tokyo/city", source="menu")])
    model.adapt()
    before = model.tag(TEXTS)
    sources = [{example.source for example in fold} for fold in split_folds(model.list_examples(), 3)]
    assert sum(map(len, sources)) == len(set.union(*sources)) == 7
    evaluation = evaluate(model, folds=3)
    assert (evaluation.examples, evaluation.in_memory, evaluation.labels["food"].recall) == (42, 0, 0)
    assert evaluation.labels["city"].f1 > 0.9
    assert model.tag(TEXTS) == before
    with pytest.raises(ValueError, match="the memory has 7"):
        evaluate(model, folds=8)


def test_errors_come_with_evidence(model):
    [miss] = evaluate(model, [typed("[Ada](person) saw [Tokyo](person).", source="t")], errors=True).errors
    assert (miss.source, miss.gold, miss.predicted) == ("t", ((8, 13, "person"),), ((8, 13, "city"),))
    assert miss.evidence[0].source == "b.conll:1"


def test_the_commands(run, folder, encoder, tmp_path):
    (file := tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, [*random_rows(40), row("we met Ada/city")])))
    run("add", folder, file)
    assert json.loads(run("audit", folder, "--json", "--limit", "1").out)["source"] == f"{file}:41"
    assert "others say person" in run("audit", folder).out
    assert "tagged person; most like" in run("evaluate", folder, "--folds", "3", "--errors").out
    assert json.loads(run("evaluate", folder, "--folds", "3", "--errors", "--json").out)["errors"]
    assert "--folds" in run("evaluate", folder, status=1).err
    examples = BertForNeighborTokenCopy.from_pretrained(folder).list_examples()
    assert not json.loads(run("info", folder, "--json").out)["adapted"]
    run("adapt", folder)
    assert json.loads(run("info", folder, "--json").out)["adapted"]
    run("adapt", folder, "--encoder", encoder("roberta"))
    moved = BertForNeighborTokenCopy.from_pretrained(folder)
    assert (moved.encoder.config.model_type, moved.list_examples()) == ("roberta", examples)
    for flags, adapted in ((["--no-adapt"], False), ([], True), (["--preset", "paper"], False)):
        run("build", folder, "--examples", file, "--encoder", encoder(), "--overwrite", *flags)
        assert json.loads(run("info", folder, "--json").out)["adapted"] == adapted


def test_with_encoder_keeps_the_memory_and_the_options(two_generations, encoder):
    two_generations.config.decode = "dp"
    moved = two_generations.with_encoder(encoder("distilbert"))
    assert (moved.list_examples(), moved.config.decode) == (two_generations.list_examples(), "dp")


def test_a_real_encoder_learns_a_new_label_from_three_sentences(real_model):
    model = real_model(read_examples(EXAMPLES / "reviews.md"))
    model.adapt()
    model.add_examples(read_examples(EXAMPLES / "prices.md"))
    assert found(model.tag("The gazpacho in Seville costs nine euros.")) == [
        ("gazpacho", "dish"),
        ("Seville", "city"),
        ("nine euros", "price"),
    ]
