"""Adding, replacing, removing, renaming and listing examples."""

import logging

import pytest
from samples import PLAIN_ROWS, ROWS, TEXTS, found, marked_spans, row, typed

from neighbor_tagger.examples_neighbor_tagger import Example, Mark


def test_an_id_depends_on_the_text_alone(new_model):
    ids = new_model([]).add_examples([row("see Tokyo/city"), typed("see [Tokyo](place)"), row("see Vienna/city")])
    assert ids[0] == ids[1] != ids[2]


def test_each_example_is_encoded_once(model, tmp_path):
    encoded = []
    model.encoder.register_forward_pre_hook(lambda _, __, kw: encoded.append(len(kw["input_ids"])), with_kwargs=True)
    [id] = model.add_examples([row("see Chicago/city")])
    model.add_examples([row("see Chicago/person"), *ROWS])
    model.rename_label("city", "town")
    model.remove_examples(id)
    model.save_pretrained(tmp_path)
    assert encoded == [1]


def test_a_later_call_replaces_the_tags_it_was_checked_for(model, caplog):
    [id] = model.add_examples(
        [row("We/person met Jane Austen in Mexico City .", source="c")], checked_labels=["person"]
    )
    assert model.list_examples(id)[0].source == "a.conll:9"
    assert marked_spans(*model.list_examples(id)) == [("We", "person"), ("Mexico City", "city")]
    assert "Replaced the tags of 1" in caplog.text
    model.add_examples([row("We met Jane Austen in Mexico City .")])
    assert marked_spans(*model.list_examples(id)) == []
    assert "No longer marked: 'Mexico City' (city), 'We' (person)" in caplog.text
    assert len(model.list_examples()) == len(ROWS)


@pytest.mark.parametrize(("labels", "winner"), [("bab", "b"), ("ab", "a"), ("ba", "a")])
def test_conflicts_in_one_call_go_to_the_majority_then_to_sort_order(new_model, caplog, labels, winner):
    model = new_model([row(f"see Tokyo/{label}") for label in labels])
    assert marked_spans(*model.list_examples()) == [("Tokyo", winner)]
    assert "conflicting tags" in caplog.text


@pytest.mark.parametrize(
    ("marked", "given", "expected"),
    [
        ("hot soup/food", None, {"food"}),
        ("hot soup/food in Tokyo/city", None, {"food", "city", "person"}),
        ("hot soup", None, {"city", "person"}),
        ("hot soup/food", ["food", "city"], {"food", "city"}),
    ],
)
def test_checked_labels(model, caplog, marked, given, expected):
    caplog.set_level(logging.INFO, "neighbor_tagger")
    ids = model.add_examples([row(marked)], checked_labels=given)
    assert model.list_examples(ids)[0].checked_labels == expected
    assert ("Assumed" in caplog.text) == (given is None)


@pytest.mark.parametrize(
    ("selection", "sources"),
    [
        ({"label": "city"}, {"b.conll:9", "doc-7"}),
        ({"source": "a.conll"}, {"b.conll:1", "b.conll:9", "doc-7"}),
        ({"source": "b.conll", "label": "person"}, {"a.conll:1", "a.conll:9", "b.conll:1", "doc-7"}),
        ({"source": "doc-7"}, {"a.conll:1", "a.conll:9", "b.conll:1", "b.conll:9"}),
    ],
)
def test_remove(model, selection, sources):
    assert len(model.remove_examples(**selection)) == len(ROWS) - len(sources)
    assert {example.source for example in model.list_examples()} == sources


def test_a_file_name_that_two_sources_share_is_refused(new_model):
    model = new_model([row("a", source="x/train.txt:1"), row("b", source="y/train.txt:1")])
    with pytest.raises(ValueError, match=r"x/train\.txt, y/train\.txt"):
        model.remove_examples(source="train.txt")


def test_remove_a_label_and_keep_its_examples(model):
    model.remove_label("city")
    assert (model.labels, len(model.list_examples())) == (["person"], len(ROWS))
    assert found(model.tag(TEXTS[0])) == [("Jane Austen", "person")]


def test_rename_and_merge(model):
    model.rename_label("city", "place")
    assert found(model.tag(TEXTS[0])) == [("Jane Austen", "person"), ("Tokyo", "place")]
    model.rename_label("person", "place")
    assert model.labels == ["place"]
    assert {example.checked_labels for example in model.list_examples()} == {frozenset(["place"])}


def test_labels_that_differ_in_case_or_spaces_become_one(model, caplog):
    model.add_examples([typed("see [Chicago](City )")])
    assert model.labels == ["city", "person"]
    assert "Read the label 'City' as 'city'" in caplog.text
    model.add_examples([typed("see [Seoul](City)")], case_sensitive=True)
    assert model.labels == ["City", "city", "person"]


def test_plain_tags_that_differ_in_case_need_a_choice(new_model):
    with pytest.raises(ValueError, match="differ only in case"):
        new_model(PLAIN_ROWS).add_examples([{"tokens": ["soup"], "tags": ["noun"]}])


def test_a_result_reads_back_as_an_example(model):
    result = model.tag(TEXTS[1], explain=True, decode="dp")
    [example] = model.list_examples(model.add_examples([result.to_dict()]))
    assert (example.text, example.words, example.tags) == (result.text, result.words, result.tags)
    edited = result.to_dict()
    edited["spans"][0]["label"] = "person"
    with pytest.raises(ValueError, match="'tags' and 'spans' disagree"):
        model.add_examples([edited])


def adding(bad):
    return lambda model: model.add_examples([row("a good one in Seoul/city"), bad])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (adding({"tokens": ["a", "b"], "tags": ["O"]}), "Example 2: there are 2 words and 1 tags"),
        (adding({"tokens": ["a"], "tags": ["city"]}), "Example 2, word 1: the tag 'city'"),
        (adding({"tokens": "a b", "tags": ["O"]}), "must be a list"),
        (adding({"text": "abc"}), "needs 'tokens' and 'tags', or 'text' and 'spans'"),
        (adding({"text": " ", "spans": []}), "empty"),
        (adding({"text": "abc", "spans": [[1, 9, "x"]]}), "end 9 in a text of 3"),
        (adding({"text": "abc", "spans": [[0, 2, "x"], [1, 3, "y"]]}), "overlap"),
        (adding({"text": "abc", "spans": [[0, 2, ""]]}), "label must be a name"),
        (adding(Example("a b", ((0, 1), (2, 3)), (Mark(0, 9, "x"),))), "Example 2: its spans"),
        (adding("a sentence"), "is a dictionary"),
        (lambda model: model.add_examples(PLAIN_ROWS), "One model holds one kind"),
        (lambda model: model.add_examples("file.conll"), "read_examples"),
        (lambda model: model.remove_examples([model.list_examples()[0].id, "nope"]), "'nope'"),
        (lambda model: model.remove_examples(), "Say which"),
        (lambda model: model.remove_examples(source="c.conll"), "a.conll, b.conll"),
        (lambda model: model.rename_label("town", "city"), "It has city, person"),
        (lambda model: model.rename_label("person", "City"), "only in case"),
    ],
)
def test_a_bad_edit_gives_one_error_and_changes_nothing(model, edit, message):
    before = model.list_examples(), model.tag(TEXTS)
    with pytest.raises(ValueError, match=message):
        edit(model)
    assert (model.list_examples(), model.tag(TEXTS)) == before
