"""Raw text of any length and script: words, sentences, windows and offsets."""

from itertools import pairwise

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st
from samples import ROWS, assert_same, found, marked_spans, row, typed

from neighbor_tagger import read_examples
from neighbor_tagger.app.demo import EXAMPLES
from neighbor_tagger.splitting_neighbor_tagger import Splitter, sentences

TOKENIZERS = ["bert", "roberta", "xlm-roberta"]  # WordPiece, byte-level BPE, Unigram
AWKWARD = [
    "Tokyo",
    "Ada",
    " ",
    "\r\n",
    ".",
    "'s",
    "-",
    "\u0301",
    "\u200d",
    "\u200b",
    "👩‍🚀",
    "🇳🇴",
    "上海",
    "<s>",
    "\u0600",
    "\ud83d",
]
UNICODE = st.lists(st.text(max_size=4) | st.sampled_from(AWKWARD), max_size=14).map("".join)


@pytest.fixture(scope="module", params=TOKENIZERS)
def shared_model(new_model, request):
    return new_model([*ROWS, typed("在[上海](city) [👩‍🚀](person) x[9](dose)")], request.param)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Roux's car isn't (Oslo/Nice)...", "Roux 's car is n't ( Oslo / Nice ) ..."),
        ("Dr. O'Neil left the U.S. at 9:30, with $1,200.50.", "Dr. O'Neil left the U.S. at 9:30 , with $ 1,200.50 ."),
        (
            "See https://example.com/a-b?c=1, or a.b@example.com.",
            "See https://example.com/a-b?c=1 , or a.b@example.com .",
        ),
        ("2. Zoë .536\r\n3. Roux -1.5 at 4. So", "2. Zoë .536 3. Roux -1.5 at 4 . So"),
        ("Oslo-based AT&T said“no”.Then", "Oslo - based AT&T said “ no ” . Then"),
        ("@user #tag code=0x80 飞到Oslo了。", "@user #tag code = 0x80 飞 到 Oslo 了 。"),
        ("Zoe\u0308\u200b👩‍🚀🇳🇴🇳🇴", "Zoe\u0308 👩‍🚀 🇳🇴 🇳🇴"),
    ],
)
def test_words(model, text, expected):
    assert model.tag(text).words == expected.split(" ")


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Roux left.", ' He said "Go."', " (Nobody went!)", " Why?"],
        ["It is 3.5 km, e.g. from the U.S. Army base to Acme Inc.", " The road is\nlong"],
        ["A title", "\r\n\r\nIts text."],
        ["他走了。", "她说“好。”", "完"],
    ],
)
def test_sentences(expected):
    text = "".join(expected)
    words = Splitter().words(text)
    assert [text[words[a][0] : words[b - 1][1]] for a, b in sentences(text, words)] == [s.strip() for s in expected]


def test_inputs_are_split_the_way_the_examples_are(new_model):
    model = new_model([row("an Oslo-based/x firm uses C++/x"), row("in Oslo.")])
    assert model.tag("A Nice-based C++, in Oslo.").words == ["A", "Nice-based", "C++", ",", "in", "Oslo", "."]


def test_a_cut_spreads_to_the_same_word_but_one_slip_changes_no_other(new_model):
    whole = row(" ".join(f"{c}ooking {c}x-made" for c in "abdefghijklm"))
    odd = {"text": "\ufeffOslo's", "tokens": ["\ufeffOslo", "'s"], "tags": ["B-x", "O"]}
    model = new_model([whole, odd, typed("[cook](x)ing in an [Oslo](x)-based firm")])
    words = model.tag("Oslo-based cooking Beijing ex-made").words
    assert words == ["Oslo", "-", "based", "cook", "ing", "Beijing", "ex-made"]


def test_raw_and_split_text_agree_whichever_form_the_examples_have(shared_model, new_model):
    words = ["Jane", "Austen", "'s", "train", "(", "Tokyo", ")", "was", "n't", "late", "."]
    assert_same(*([shared_model.tag([item])[0]] for item in (words, "Jane Austen's train (Tokyo) wasn't late.")))
    split, raw = (
        new_model([row("Ada/person 's train , Tokyo/city")]),
        new_model([typed("[Ada](person)'s train, [Tokyo](city)")]),
    )
    assert_same(split.tag([words]), raw.tag([words]))


@settings(max_examples=150)
@given(text=UNICODE, decode=st.sampled_from(["marginal", "dp"]))
@example(text="x" * 5000 + " Tokyo", decode="dp")
def test_offsets_hold_for_any_text(shared_model, text, decode):
    result, _ = shared_model.tag([text, "We met Ada in a long and noisy second text."], decode=decode, explain=True)
    edges = {0, *(match.end() for match in regex.finditer(r"\X", text))}
    assert [text[start:end] for start, end in result.offsets] == result.words
    assert len(result.tags) == len(result.words)
    for start, end in [*result.offsets, *((span.start, span.end) for span in result.spans)]:
        assert {start, end} <= edges
        assert text[start:end] == text[start:end].strip() != ""
    assert all(text[span.start : span.end] == span.text for span in result.spans)
    for end, start in zip(
        [0, *(b for _, b in result.offsets)], [*(a for a, _ in result.offsets), len(text)], strict=True
    ):
        assert end <= start
        assert all(regex.search(r"\s|^[\p{Cc}\p{Cf}]", g) for g in regex.findall(r"\X", text[end:start]))
    assert_same([shared_model.tag(text, decode=decode)], [result])


@settings(max_examples=60)
@given(words=st.lists(UNICODE, max_size=5))
def test_any_words_get_one_tag_each(shared_model, words):
    [result] = shared_model.tag([words])
    assert (result.words, len(result.tags)) == (words, len(words))
    assert all(result.text[span.start : span.end] == span.text == span.text.strip() != "" for span in result.spans)


@settings(max_examples=80)
@given(parts=st.tuples(UNICODE, UNICODE, UNICODE))
def test_any_labelled_text_is_kept_and_copied(shared_model, parts):
    before, inside, after = parts
    text = f"{before}a{inside}b{after}"
    [id] = shared_model.add_examples([{"text": text, "spans": [[len(before), len(text) - len(after), "city"]]}])
    [stored] = shared_model.list_examples(id)
    tagged = shared_model.tag(text)
    shared_model.remove_examples(id)
    assert found(tagged) == marked_spans(stored)
    assert len(stored.spans) == 1


@pytest.mark.parametrize("decode", ["marginal", "dp"])
@pytest.mark.parametrize("filler", ["the train was late ", "The train was late. "])
def test_a_long_text_is_tagged_to_its_last_word(shared_model, filler, decode):
    text = (filler * 7 + "Jane Austen ") * 100 + "in Tokyo"
    result = shared_model.tag(text, decode=decode, segment_cost=0.05, explain=True)
    assert found(result) == [("Jane Austen", "person")] * 100 + [("Tokyo", "city")]
    assert all(span.evidence for span in result.spans)


def test_a_long_example_teaches_to_its_last_word(new_model):
    model = new_model([typed("the train was late " * 500 + "in [Tokyo](city)")])
    [span] = model.tag("a train to Tokyo", explain=True, num_neighbors=3).spans
    [evidence] = span.evidence
    assert evidence.text[evidence.start : evidence.end] == "Tokyo"
    assert model.list_examples()[0].text[evidence.offset :] == evidence.text
    assert len(evidence.text) < 500


@pytest.mark.parametrize("decode", ["marginal", "dp"])
def test_a_span_longer_than_a_window(new_model, decode):
    model = new_model([typed("a [b " + "soup " * 400 + "c](x) d")])
    tags = model.tag("soup soup soup", decode=decode, num_neighbors=1).tags
    assert all(before != "O" for before, tag in pairwise(["O", *tags]) if tag == "I-x")


def test_special_token_text_is_text(shared_model):
    seen = []
    with shared_model.encoder.register_forward_pre_hook(
        lambda _, __, kw: seen.append(kw["input_ids"]), with_kwargs=True
    ):
        shared_model.tag([["</s>", "<s>", "<pad>", "<mask>"]])
    assert not {0, 1, 2, 4} & set(seen[0][0, 1:-1].tolist())


def test_spans_inside_words_are_kept_and_their_like_is_found(real_model):
    model = real_model(
        [
            typed("Take Ibuprofen[600mg](dose) twice a day."),
            typed("She was given Codeine[30mg](dose) at night."),
            typed("The update failed with code=[0x80070005](error) again."),
            typed("Call the office if anything is unclear."),
        ]
    )
    assert {span for one in model.list_examples() for span in marked_spans(one)} >= {
        ("600mg", "dose"),
        ("0x80070005", "error"),
    }
    results = model.tag(["He takes Aspirin250mg daily.", "Setup stopped with code=0x800f081f today."])
    assert [found(result) for result in results] == [[("250mg", "dose")], [("0x800f081f", "error")]]


def test_a_suffix_is_cut_as_in_the_examples(new_model):
    assert new_model([typed("[서울](city)에서 왔다")]).tag("부산에서 산다").words == ["부산", "에서", "산다"]


@pytest.mark.parametrize(
    "text", ["We ate in Porto's old town.", "🎉\u200b  We ate (in Porto).", "[SEP] We ate in <b>Porto</b>."]
)
def test_a_real_encoder_leaves_punctuation_out_of_spans(real_model, text):
    assert ("Porto", "city") in found(real_model(read_examples(EXAMPLES / "reviews.md")).tag(text))


def test_a_text_past_the_limit_is_refused(model):
    with pytest.raises(ValueError, match="the limit is 10,000,000"):
        model.tag("a" * 10_000_001)
