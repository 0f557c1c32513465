"""The primer: what it teaches the default encoder, and the memories that it must leave alone."""

import copy
import json
from collections import Counter

import pytest
import torch
from samples import PLAIN_ROWS, ROWS, TEXTS, assert_same, found, random_rows, row

from neighbor_tagger import BertForNeighborTokenCopy
from neighbor_tagger.primer_neighbor_tagger import primer_examples
from neighbor_tagger.primer_text_neighbor_tagger import BROADER_NAMES, OTHER_NAMES, PRIMER_TEXT
from neighbor_tagger.sample_text_neighbor_tagger import SAMPLE_TEXT


def adapted(make, rows):
    model = make(map(row, rows))
    model.adapt()
    return model


def used_primer(model):
    return model.config.metric().balance > 0


def test_the_primer_is_well_formed():
    examples = primer_examples()
    kinds = Counter(span.label for example in examples for span in example.spans)
    assert kinds.total() == PRIMER_TEXT.count("[") == PRIMER_TEXT.count("|") == PRIMER_TEXT.count("]")
    assert len({example.id for example in examples}) == len(PRIMER_TEXT.strip().splitlines())
    assert min(kinds.values()) > 2
    assert {*OTHER_NAMES, *" ".join(BROADER_NAMES).split()} <= kinds.keys()


def test_one_odd_example_of_each_named_label_is_enough_and_is_the_only_evidence(real_model):
    model = adapted(real_model, ["you gotta love kevin_hart/PER", "they are in cali/LOC now"])
    result = model.tag("Margaret Thornton flew to Helsinki with a Norwegian friend and a Canon camera.", explain=True)
    assert found(result) == [("Margaret Thornton", "PER"), ("Helsinki", "LOC")]
    stored = {example.id for example in model.list_examples()}
    assert len(stored) == 2
    assert {evidence.example_id for span in result.spans for evidence in span.evidence} == stored


def test_a_label_for_a_role_is_not_widened_to_its_kind(real_model):
    trips = [("Rome", "Oslo"), ("Lima", "Quito"), ("Perth", "Delhi"), ("Boston", "Denver"), ("Kyiv", "Riga")]
    model = adapted(real_model, [f"We flew from {a} to {b}/location ." for a, b in trips])
    assert not used_primer(model)
    assert found(model.tag("They drove from Madrid to Lisbon.")) == [("Lisbon", "location")]


def test_a_name_that_the_examples_contradict_is_ignored(real_model):
    places = ["elbow", "shoulder", "left_ankle", "neck", "forearm", "right_hip"]
    model = adapted(real_model, [f"She has a bruise on her {place}/location ." for place in places])
    assert found(model.tag("He hurt his shin in Toronto.")) == [("shin", "location")]


def test_a_narrow_label_with_many_examples_leaves_other_kinds_to_the_broad_one(real_model):
    names = ["Vaclav_Havel", "Olof_Palme", "Harold_Wilson", "Golda_Meir", "Willy_Brandt", "Al_Gore", "Jacques_Chirac"]
    texts = ["{} was elected .", "The evening was opened by {} .", "A book by {} came out .", "They voted for {} ."]
    rows = [text.format(f"{name}/politician") for text in texts for name in names]
    model = adapted(real_model, [*rows, "The painter Edward_Hopper/person kept bees ."])
    results = model.tag(["The film stars Alec Guinness.", "Iris Murdoch wrote it.", "They voted for Helmut Kohl."])
    assert [span.label for result in results for span in result.spans] == ["person", "person", "politician"]


def test_a_label_is_added_for_mentions_that_the_fit_learnt_as_outside(real_model):
    model = adapted(real_model, ["I met Ada_Byron/person in Leeds/city .", "Tom/person left Oslo/city early ."])
    model.add_examples(map(row, ["She takes aspirin/drug daily .", "They gave him codeine/drug for the pain ."]))
    result = model.tag("In Lyon, Maria Lopez was prescribed amoxicillin.", explain=True)
    assert found(result) == [("Lyon", "city"), ("Maria Lopez", "person"), ("amoxicillin", "drug")]
    assert {evidence.label for evidence in result.spans[-1].evidence} == {"drug"}


def test_weak_spans_are_left_out_after_the_primer_unless_the_user_sets_a_score(new_model, encoder, tmp_path):
    model = new_model(ROWS, primer=True)
    assert model.config.decode_options().min_score == 0
    model.adapt()
    model.save_pretrained(tmp_path)
    model = BertForNeighborTokenCopy.from_pretrained(tmp_path)
    texts = [" ".join(line.split()[::-1]) for line in SAMPLE_TEXT.strip().splitlines()]
    every = [span for result in model.tag(texts, min_score=0) for span in result.spans]
    assert (
        [span for result in model.tag(texts) for span in result.spans] == [s for s in every if s.score >= 0.4] != every
    )
    assert model.with_encoder(encoder("roberta"), adapt=False).config.decode_options().min_score == 0
    model.config.min_score = 0.1
    model.adapt()
    assert model.config.decode_options().min_score == 0.1
    assert_same(model.tag(texts, min_score="auto"), model.tag(texts, min_score=0.4))


@pytest.mark.parametrize("rows", [PLAIN_ROWS, random_rows(2600)], ids=["plain", "large"])
def test_it_is_not_encoded_for_plain_tags_or_a_large_memory(new_model, rows):
    model, encoded = new_model(rows[:1], primer=True), []
    model.encoder.register_forward_pre_hook(lambda _, __, kw: encoded.append(len(kw["input_ids"])), with_kwargs=True)
    model.add_examples(rows, adapt=True)
    assert sum(encoded) == len(rows)


def test_plain_tags_go_without_it_and_later_spans_have_it_again(new_model):
    model = new_model(PLAIN_ROWS, primer=True)
    assert_same(model.tag(TEXTS), new_model(PLAIN_ROWS, primer=False).tag(TEXTS))
    model.adapt()
    model.remove_examples(example.id for example in model.list_examples())
    model.add_examples(ROWS)
    assert_same(model.tag(TEXTS), new_model(ROWS, primer=True).tag(TEXTS))


def test_adapting_with_it_forgets_the_last_time_and_ignores_order_and_autocast(new_model, encoder, tmp_path):
    first = new_model(random_rows(20, seed=1), primer=True)
    first.adapt()
    first.remove_examples(example.id for example in first.list_examples())
    first.add_examples(ROWS[:2], adapt=True)
    with torch.autocast("cpu"):
        second = BertForNeighborTokenCopy.from_encoder(encoder())
        second.add_examples(ROWS[1::-1], adapt=True)
    second.save_pretrained(tmp_path)
    assert used_primer(first)
    assert_same(first.tag(TEXTS), BertForNeighborTokenCopy.from_pretrained(tmp_path).tag(TEXTS))


def test_with_nothing_left_to_fit_a_model_is_as_new(new_model):
    model = new_model(ROWS, primer=True)
    new = copy.deepcopy(model.state_dict())
    model.adapt()
    model.remove_label("person")
    model.remove_label("city")
    model.adapt()
    assert not model.is_adapted
    torch.testing.assert_close(model.state_dict(), new)


def test_no_primer_lasts_through_a_change_of_encoder(run, encoder, tmp_path):
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    run("build", tmp_path / "model", "--examples", file, "--encoder", encoder(), "--no-primer")
    run("set", tmp_path / "model", "--min-score", "0.2")
    run("set", tmp_path / "model", "--min-score", "auto")
    run("adapt", tmp_path / "model", "--encoder", encoder("roberta"))
    model = BertForNeighborTokenCopy.from_pretrained(tmp_path / "model")
    assert (model.is_adapted, model.config.primer, used_primer(model)) == (True, False, False)
    assert model.config.min_score == "auto"
