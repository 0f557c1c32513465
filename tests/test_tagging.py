"""`tag`: results, evidence, segments and options."""

import pytest
import torch
from encoders import ARCHITECTURES
from samples import PLAIN_ROWS, ROWS, TEXTS, assert_same, found, random_rows, row
from transformers import AutoModel, AutoTokenizer

from neighbor_tagger import BertForNeighborTokenCopy, read_examples
from neighbor_tagger.app.demo import EXAMPLES


@pytest.mark.parametrize("decode", ["marginal", "dp"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_tags_and_reloads(new_model, architecture, decode, tmp_path):
    model = new_model(architecture=architecture)
    results = model.tag(TEXTS, decode=decode, segment_cost=0.1)
    assert found(results[0]) == [("Jane Austen", "person"), ("Tokyo", "city")]
    model.save_pretrained(tmp_path)
    assert_same(BertForNeighborTokenCopy.from_pretrained(tmp_path).tag(TEXTS, decode=decode, segment_cost=0.1), results)


def test_the_paper_preset_is_the_paper_s_formula(new_model, encoder):
    stock, tokenizer = AutoModel.from_pretrained(encoder()), AutoTokenizer.from_pretrained(encoder())

    def vectors(words):
        pieces = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [pieces.word_ids().index(i) for i in range(len(words))]
        return stock(pieces["input_ids"]).last_hidden_state[0, firsts].detach()

    words = ["Lovelace", "met", "Bratislava", "people"]
    stored = [vectors(r["tokens"]) for r in ROWS]
    nearness = [float(torch.cosine_similarity(vectors(words).mean(0), v.mean(0), dim=0)) for v in stored]
    for count in (2, 100):
        nearest = sorted(range(len(ROWS)), key=lambda i: -nearness[i])[:count]
        tags = [tag for i in nearest for tag in ROWS[i]["tags"]]
        weights = (vectors(words) @ torch.cat([stored[i] for i in nearest]).T).softmax(1).tolist()
        marginals = [{z: sum(p for p, tag in zip(w, tags, strict=True) if tag == z) for z in tags} for w in weights]
        [result] = new_model(preset="paper").tag([words], num_neighbors=count)
        assert result.tags == [max(m, key=m.get) for m in marginals]
        assert result.scores == pytest.approx([max(m.values()) for m in marginals], abs=1e-4)


def test_evidence_quotes_spans_of_the_same_label(model):
    [result] = model.tag(["Jane Austen left for Tokyo."], explain=True, max_evidence=10)
    for span in result.spans:
        first = span.evidence[0]
        assert first.text[first.start : first.end] == span.text
        assert [e.weight for e in span.evidence] == sorted((e.weight for e in span.evidence), reverse=True)
        assert span.score - 1e-4 <= sum(e.weight for e in span.evidence) <= 1 + 1e-4
        for evidence in span.evidence:
            [example] = model.list_examples(evidence.example_id)
            assert (evidence.start, evidence.end, span.label) in example.spans
            assert (evidence.source, evidence.text) == (example.source, example.text)
    assert not model.tag(result.text).spans[0].evidence


def test_word_evidence_says_why_a_word_was_missed(model):
    [result] = model.tag([["Ada", "left", "the", "garden"]], explain="words")
    assert len(result.word_evidence) == 4
    nearest = result.word_evidence[3][0]
    assert (nearest.text[nearest.start : nearest.end], nearest.label, nearest.source) == ("garden", "O", "doc-7")


def test_segments_cover_the_input_with_the_tags_of_their_origins(new_model):
    model = new_model(random_rows(40))
    long = [word for r in random_rows(30, seed=5) for word in r["tokens"]]
    for result in model.tag([*TEXTS, long], decode="dp", num_neighbors=10):
        assert [tag for segment in result.segments for tag in segment.tags] == result.tags
        for segment in result.segments:
            assert segment.start == result.offsets[segment.first_word][0]
            [example] = model.list_examples(segment.origin.example_id)
            inside = [segment.origin.start <= start < segment.origin.end for start, _ in example.offsets]
            assert tuple(tag for tag, kept in zip(example.tags, inside, strict=True) if kept) == segment.tags
    assert not model.tag(TEXTS[0]).segments


def test_of_neighbors_with_the_same_tags_a_segment_names_the_most_similar(new_model):
    model = new_model(
        [row(f"{words} Tokyo/city", source=words) for words in ("we saw", "rain in", "train to", "all of")]
    )
    [segment] = model.tag("train to Vienna", decode="dp", segment_cost=5).segments
    assert segment.origin.source == "train to"


def test_a_higher_segment_cost_gives_fewer_segments(model):
    cheap, dear = (model.tag(TEXTS, decode="dp", segment_cost=cost) for cost in (0.01, 10))
    assert sum(len(result.segments) for result in dear) < sum(len(result.segments) for result in cheap)


@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_well_formed(model, decode):
    assert model.tag([["Darwin"]], decode=decode, well_formed=False)[0].tags == ["I-person"]
    assert not model.tag([["Darwin"]], decode=decode)[0].tags[0].startswith("I-")


@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_plain_tags(new_model, decode):
    [result] = new_model(PLAIN_ROWS).tag(["The small train rose."], decode=decode, explain=True, segment_cost=0.1)
    assert result.tags == ["DET", "ADJ", "NOUN", "VERB", "PUNCT"]
    assert found(result) == list(zip(result.words, result.tags, strict=True))
    assert all(span.evidence[0].label == span.label for span in result.spans)


@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_500_labels(new_model, decode):
    names = [a + b + c for a in "ABCDEFGH" for b in "ijklmnop" for c in "qrstuvwx"][:500]
    model = new_model([row(f"we saw {name}/{name}") for name in names])
    results = model.tag([f"we saw {name} ." for name in names[::50]], decode=decode)
    assert [found(result)[0] for result in results] == [(name, name) for name in names[::50]]


def test_retrieval_by_word_finds_a_lone_example_in_a_large_memory(new_model):
    model = new_model([*random_rows(400), row("Stir some soup/food into it"), row("Tokyo/city")])
    [result] = model.tag(["we met Ada in Vienna with soup and Chopin"], num_neighbors=10)
    assert ("soup", "food") in found(result)


def test_min_score(model):
    text = "Lovelace met Bratislava people in Seoul, and Jane Austen left for Tokyo."
    spans = model.tag(text).spans
    limit = sorted(span.score for span in spans)[len(spans) // 2]
    result = model.tag(text, min_score=limit)
    assert result.spans == [span for span in spans if span.score >= limit] != spans
    assert sum(tag.startswith("B-") for tag in result.tags) == len(result.spans)


def test_decode_options_are_saved_and_overridden(model, tmp_path):
    model.config.decode = "dp"
    model.save_pretrained(tmp_path)
    loaded = BertForNeighborTokenCopy.from_pretrained(tmp_path)
    assert loaded.tag(TEXTS[0]).segments
    assert not loaded.tag(TEXTS[0], decode="marginal").segments
    assert not BertForNeighborTokenCopy.from_pretrained(tmp_path, decode="marginal").tag(TEXTS[0]).segments


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segmnt_cost": 1}, "Did you mean 'segment_cost'"),
        ({"decode": "beam"}, "'marginal', 'dp'"),
        ({"num_neighbors": 0}, "at least 1"),
        ({"segment_cost": float("nan")}, "segment_cost"),
        ({"well_formed": "no"}, "well_formed"),
        ({"batch_size": 0}, "batch_size"),
        ({"explain": "all"}, "explain"),
    ],
)
def test_a_bad_option_is_refused(model, options, message):
    before = model.tag(TEXTS)
    with pytest.raises(ValueError, match=message):
        model.tag(TEXTS, **options)
    assert model.tag(TEXTS) == before


@pytest.mark.parametrize("item", [None, 3, ["a", 1], {"body": "x"}, {"text": "a b", "tokens": ["c"]}, b"x"])
def test_a_bad_input_is_named(model, item):
    with pytest.raises(ValueError, match="Input 2"):
        model.tag(["fine", item])


def test_an_empty_memory_is_refused(new_model):
    with pytest.raises(ValueError, match="memory is empty"):
        new_model([]).tag(TEXTS)


def test_only_the_layers_used_are_kept(encoder):
    model = BertForNeighborTokenCopy.from_encoder(encoder(), layers=[1, 2])
    assert len(model.encoder.encoder.layer) == 2
    with pytest.raises(ValueError, match="from 0 to 3"):
        BertForNeighborTokenCopy.from_encoder(encoder(), layers=[4])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(model):
    expected = model.tag(TEXTS)
    assert_same(model.to("cuda").tag(TEXTS), expected)


def test_the_default_encoder_learns_from_twenty_sentences(real_model):
    model = real_model(read_examples(EXAMPLES / "reviews.md"))
    texts = ["The laksa was cold.", "We flew to Buenos Aires on Thursday."]
    results = model.tag(texts)
    assert [found(r) for r in results] == [[("laksa", "dish")], [("Buenos Aires", "city"), ("Thursday", "day")]]
    assert_same([model.tag(text) for text in texts], results)
