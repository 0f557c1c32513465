"""The transformers pipeline, ours and the stock one."""

import pytest
from samples import TEXTS, found
from transformers import pipeline

from neighbor_tagger import NeighborTaggerPipeline

TEXT = TEXTS[0]


@pytest.fixture
def tagger(model):
    return pipeline("token-classification", model=model, pipeline_class=NeighborTaggerPipeline)


@pytest.mark.parametrize("strategy", ["none", "simple", "first", "average", "max"])
def test_it_gives_the_stock_pipeline_s_keys(model, tagger, strategy):
    stock = pipeline("token-classification", model=model, tokenizer=model.tokenizer)
    ours, theirs = (pipe(TEXT, aggregation_strategy=strategy) for pipe in (tagger, stock))
    assert [list(entity) for entity in ours] == [list(entity) for entity in theirs]
    assert [entity["word"] for entity in ours] == (
        ["Jane", "Austen", "Tokyo"] if strategy == "none" else ["Jane Austen", "Tokyo"]
    )
    assert [(e["start"], e["end"]) for e in ours] == [(e["start"], e["end"]) for e in theirs]


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta"])
def test_the_stock_pipeline_reaches_the_end_of_a_long_text(new_model, architecture):
    model = new_model(architecture=architecture)
    text = "The train was late and " * 200 + "we met Jane Austen in Tokyo."
    entities = pipeline("ner", model=model, tokenizer=model.tokenizer, aggregation_strategy="simple")(text)
    assert [(text[e["start"] : e["end"]].strip(), e["entity_group"]) for e in entities] == found(model.tag(text))
    assert entities[-1]["end"] == len(text) - 1


def test_ignore_labels(tagger):
    assert [e["word"] for e in tagger(TEXT, aggregation_strategy="simple", ignore_labels=["person"])] == [
        "left for",
        "Tokyo",
        "on Friday.",
    ]


def test_lists_streams_and_words(tagger):
    expected = [[e["entity"] for e in tagger(text)] for text in TEXTS[:2]]
    for rows in (tagger(TEXTS[:2], batch_size=2), tagger(text for text in TEXTS[:2])):
        assert [[e["entity"] for e in entities] for entities in rows] == expected
    assert [e["word"] for e in tagger(["Ada", "saw", "Vienna"], is_split_into_words=True)] == ["Ada", "Vienna"]
    assert tagger("") == tagger([]) == []


@pytest.mark.parametrize("stride", [None, 0, 20])
def test_no_text_is_cut_off(tagger, stride):
    text = "the train was late " * 300 + "in Tokyo"
    assert tagger(text, stride=stride)[-1]["end"] == len(text)


def test_decode_options_and_evidence(model):
    tagger = NeighborTaggerPipeline(model, well_formed=False)
    assert tagger("Darwin")[0]["entity"] == "I-person"
    assert all(entity["entity"] != "I-person" for entity in tagger("Darwin", well_formed=True))
    assert tagger(TEXT, explain=True, aggregation_strategy="simple")[0]["evidence"][0]["source"] == "a.conll:9"
    for options in ({"top_k": 3}, {"aggregation_strategy": "best"}, {"decode": "beam"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            tagger(TEXT, **options)
