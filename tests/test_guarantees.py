"""What always holds of tagging: lookup, independence of order, and fresh vectors."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from samples import PLAIN_ROWS, ROWS, TEXTS, assert_same, found, random_rows, row, typed

from neighbor_tagger import BertForNeighborTokenCopy, evaluate


@pytest.mark.parametrize("options", [{}, {"decode": "dp", "segment_cost": 50, "num_neighbors": 1}, {"min_score": 1}])
def test_an_input_equal_to_an_example_copies_its_tags(new_model, options):
    odd = row("we met Ada/city in Tokyo/person and Chopin 's train")
    model = new_model([*random_rows(60), odd])
    inputs = [odd["tokens"], " ".join(odd["tokens"]), "we met  Ada in Tokyo and Chopin's train\n"]
    for result in model.tag(inputs, explain=True, **options):
        assert (result.tags, result.in_memory) == (odd["tags"], True)
        assert [(e.text, e.weight) for e in result.spans[0].evidence] == [(inputs[1], 1)]
    assert found(model.tag(f"A train left.\n\n{inputs[1]}", **options))[-2:] == [("Ada", "city"), ("Tokyo", "person")]
    assert evaluate(model, [odd, row("we met Ada/person")]).in_memory == 1


def test_lookup_covers_long_examples_and_plain_tags(new_model):
    long = typed("We met [Ada](city) there. " * 30 + "It was in [St. Mark. The Old](person) town")
    assert [[s.start, s.end, s.label] for s in new_model([*ROWS, long]).tag(long["text"], decode="dp").spans] == [
        list(span.values()) for span in long["spans"]
    ]
    odd = {"tokens": ["The", "garden", "left"], "tags": ["VERB", "DET", "ADJ"]}
    assert new_model([*PLAIN_ROWS, odd]).tag("The garden left").tags == odd["tags"]


def test_lookup_leaves_unchecked_labels_open(new_model):
    model = new_model([*random_rows(20), row("Ada/person left with soup")])
    model.add_examples(random_rows(10, labels=["food"]))
    assert found(model.tag("Ada left with soup")) == [("Ada", "person"), ("soup", "food")]


def test_a_stored_span_stays_whatever_the_next_word_might_be(new_model):
    model = new_model([row("we met in New_York/city"), row("a train to New_York/city left")])
    model.add_examples([row("we met in New/brand York today")])
    assert found(model.tag("we met in New York today", min_score=1)) == [("New", "brand")]


def test_lookup_in_a_script_without_spaces(new_model):
    assert new_model([row("我 在 北_京/city")]).tag("我在北京").in_memory


def test_other_words_with_the_same_letters_are_not_the_example(new_model):
    assert not new_model([row("a part/x")]).tag("apart").in_memory


@pytest.mark.parametrize("options", [{}, {"num_neighbors": 7}, {"decode": "dp", "num_neighbors": 7}])
@pytest.mark.parametrize("seed", range(3))
def test_results_depend_on_the_set_of_examples_alone(new_model, tmp_path, options, seed):
    generator = random.Random(seed)
    rows = random_rows(45, seed)
    inputs = [*TEXTS, *(r["tokens"] for r in random_rows(10, 99, ("person", "city", "food")))]
    expected = new_model(rows).tag(inputs, **options)

    model = new_model([])
    for one in generator.sample(rows, len(rows)):
        model.add_examples([one], checked_labels=["person", "city"])
    model.remove_examples(model.add_examples([row("hot soup/food")]))
    assert_same(model.tag(inputs, **options), expected)
    assert_same([model.tag([item], **options)[0] for item in inputs], expected)
    assert_same(model.tag(inputs[::-1], batch_size=3, **options)[::-1], expected)
    model.save_pretrained(tmp_path)
    assert_same(BertForNeighborTokenCopy.from_pretrained(tmp_path).tag(inputs, **options), expected)


def test_training_mode_and_autocast_change_nothing(model):
    expected = model.tag(TEXTS)
    with torch.autocast("cpu"):
        assert_same(model.train().tag(TEXTS), expected)
    assert model.encoder.training


def step_optimizer(model):
    torch.manual_seed(0)
    for weights in model.parameters():
        weights.grad = torch.randn_like(weights)
    torch.optim.Adam(model.parameters(), lr=0.02, fused=True).step()


def swap_layers(model):
    layers = model.encoder.encoder.layer
    layers[0], layers[2] = layers[2], layers[0]


CHANGES = {
    "optimizer": step_optimizer,
    "data": lambda model: model.encoder.embeddings.word_embeddings.weight.data.mul_(-1),
    "state dict": lambda model: model.load_state_dict({k: v.flip(0) for k, v in model.state_dict().items()}),
    "modules": swap_layers,
    "statistics": lambda model: model.similarity.mean.add_(1),
    "dtype": lambda model: model.to(torch.bfloat16),
    "setting": lambda model: setattr(model.config, "word_pooling", "first"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_vectors_are_never_stale(model, new_model, tmp_path, change):
    before = model.tag(TEXTS)
    change(model)
    change(fresh := new_model([]))
    fresh.add_examples(ROWS)
    assert_same(model.tag(TEXTS), fresh.tag(TEXTS))
    assert model.tag(TEXTS) != before
    model.save_pretrained(tmp_path)
    assert_same(BertForNeighborTokenCopy.from_pretrained(tmp_path, dtype=model.dtype).tag(TEXTS), fresh.tag(TEXTS))


def test_weights_changed_on_disk_are_noticed(folder, new_model):
    CHANGES["data"](changed := new_model([]))
    changed.add_examples(ROWS)
    changed.save_pretrained(other := folder.with_name("other"))
    next(other.glob("encoder-*")).replace(next(folder.glob("encoder-*")))
    assert_same(BertForNeighborTokenCopy.from_pretrained(folder).tag(TEXTS), changed.tag(TEXTS))


def test_an_interrupted_edit_changes_nothing(model):
    before = model.list_examples(), model.tag(TEXTS)

    def interrupt(*_):
        raise KeyboardInterrupt

    with model.encoder.register_forward_hook(interrupt), pytest.raises(KeyboardInterrupt):
        model.add_examples([row("The train to Tokyo/person was late ."), row("new words")])
    assert (model.list_examples(), model.tag(TEXTS)) == before


def test_threads_lose_no_edit(model):
    def work(one):
        model.add_examples([one])
        return model.tag([one["tokens"]])[0].tags

    rows = random_rows(24)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, rows)) == [one["tags"] for one in rows]
    assert len(model.list_examples()) == len(ROWS) + len(rows)
