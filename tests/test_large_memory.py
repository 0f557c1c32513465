"""Memories past `exact_up_to`: compact vectors that stay on disk, and approximate search."""

import pickle

import numpy as np
import pytest
import torch
from samples import PLAIN_ROWS, TEXTS, assert_same, found, random_rows, row, typed

from neighbor_tagger import BertForNeighborTokenCopy, index_neighbor_tagger, memory_neighbor_tagger
from neighbor_tagger.cells_neighbor_tagger import CodeSearch, sign_codes

HELD_OUT = [one["tokens"] for one in random_rows(60, seed=9)]


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(memory_neighbor_tagger, "SHARD_SIZE", 64)
    monkeypatch.setattr(index_neighbor_tagger, "_DENSE_UP_TO", 0)


@pytest.fixture
def large(new_model):
    """Its first shards were made while it was small."""
    model, rows = new_model([], exact_up_to=1000), random_rows(400)
    for start in range(0, len(rows), 100):
        model.add_examples(rows[start : start + 100])
    return model


@pytest.mark.parametrize("options", [{}, {"decode": "dp"}, {"retrieval": "sentence"}])
def test_it_tags_as_an_exact_one_does(large, new_model, options):
    exact = new_model(random_rows(400))
    for model in (exact, large):
        model.config.update(options)
    assert {shard.table["vectors"].dtype for shard in large._snapshot.memory.shards} == {torch.int8, torch.int16}
    results = large.tag(HELD_OUT, explain=True)
    assert sum(found(a) != found(b) for a, b in zip(results, exact.tag(HELD_OUT), strict=True)) <= 2
    assert all(span.evidence[0].label == span.label for result in results for span in result.spans)
    assert large.list_examples() == exact.list_examples()


def test_a_loaded_one_outlives_its_files_and_can_be_pickled(large, tmp_path):
    large.save_pretrained(tmp_path)
    loaded, expected = BertForNeighborTokenCopy.from_pretrained(tmp_path), large.tag(HELD_OUT, explain=True)
    large.replace_examples(random_rows(3))
    large.save_pretrained(tmp_path)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_same(model.tag(HELD_OUT, explain=True), expected)


def test_new_labels_corrections_and_removals_work_at_once(large):
    [id] = large.add_examples([row("we met soup/food on the train")])
    assert found(large.tag("Ada saw soup")) == [("Ada", "person"), ("soup", "food")]
    stored = next(example for example in large.list_examples() if example.id != id)
    large.add_examples([{"tokens": stored.words, "tags": ["O"] * len(stored.words)}])
    assert found(large.tag(stored.text)) == []
    large.remove_examples(id)
    assert large.labels == ["city", "person"]
    assert large.audit(1)[0].example_id == stored.id


def test_it_is_exact_again_once_it_is_small(large, new_model):
    large.remove_examples(example.id for example in large.list_examples()[50:])
    assert_same(large.tag(HELD_OUT), new_model(large.list_examples()).tag(HELD_OUT))


def test_damaged_examples_are_never_quoted(large, tmp_path):
    large.save_pretrained(tmp_path)
    path = tmp_path / large._snapshot.memory.shards[-1].files["examples"]
    path.write_bytes(path.read_bytes().replace(b"Tokyo", b"Kyoto"))
    with pytest.raises(OSError, match="damaged"):
        BertForNeighborTokenCopy.from_pretrained(tmp_path).list_examples()


def test_loading_decodes_no_example_and_adding_one_rewrites_nothing(large, tmp_path):
    large.save_pretrained(tmp_path)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.safetensors")}
    with BertForNeighborTokenCopy.editing(tmp_path) as loaded:
        assert not any(shard._examples for shard in loaded._snapshot.memory.shards)
        assert_same(loaded.tag(TEXTS), large.tag(TEXTS))
        loaded.add_examples([typed("A train to [Chicago](city).")])
    after = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.safetensors")}
    assert before.items() <= after.items()
    assert len(after) == len(before) + 1


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_plain_tags(new_model, preset):
    model = new_model(PLAIN_ROWS, exact_up_to=0, preset=preset)
    assert model.tag("The train left", num_neighbors=1).tags == ["DET", "NOUN", "VERB"]
    assert model.tag("A train rose.").tags == ["DET", "NOUN", "VERB", "PUNCT"]


@pytest.mark.parametrize("count", [3, 20_000])
def test_the_code_search_finds_what_comparing_all_does(count):
    generator = torch.Generator().manual_seed(0)
    centres = torch.randn(200, 256, generator=generator)
    stored = centres[torch.randint(200, (count,), generator=generator)] + torch.randn(count, 256, generator=generator)
    queries = stored[:300] + torch.randn(stored[:300].shape, generator=generator) / 2
    nearest = CodeSearch(sign_codes(stored)).nearest(queries, 12)
    assert np.mean(nearest[:, 0] == (queries @ stored.T).argmax(1).numpy()) > 0.98
