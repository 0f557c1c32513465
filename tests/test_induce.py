"""`induce`, its dictionary, and the copy tagger on top."""

import json
import random
import statistics

import pytest
from samples import ROWS, assert_same, found, write_rows

from neighbor_tagger import BertForNeighborTokenCopy, InducedTagger, evaluate, induce, read_dictionary
from neighbor_tagger.contrastive.neighborhoods import METHODS

CLASSES = {
    "DET": ["the", "a"],
    "NOUN": ["garden", "river", "soup", "train", "light", "house"],
    "VERB": ["met", "saw", "left", "train", "light", "house"],
    "PUNCT": ["."],
}
DICTIONARY = {word: [tag for tag in CLASSES if word in CLASSES[tag]] for words in CLASSES.values() for word in words}


def labelled(count, seed=0, classes=CLASSES):
    generator = random.Random(seed)
    shapes = [["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"], ["DET", "NOUN", "VERB", "PUNCT"]]
    return [
        {"tokens": [generator.choice(classes[tag]) for tag in tags], "tags": tags}
        for tags in generator.choices(shapes, k=count)
    ]


def unlabelled(*arguments, **options):
    return [row["tokens"] for row in labelled(*arguments, **options)]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "text.txt").write_text(" ".join(" ".join(x[:-1]).capitalize() + "." for x in unlabelled(60)))
    (tmp_path / "tags.txt").write_text("".join(f"{word} {' '.join(tags)}\n" for word, tags in DICTIONARY.items()))
    return tmp_path


@pytest.mark.parametrize("method", METHODS)
def test_context_settles_ambiguous_words(method):
    """On most texts: every method can end in a local optimum, where one such word always takes the same tag."""
    taggers = [induce(unlabelled(80, seed), DICTIONARY, method=method, encoder=None) for seed in range(3)]
    assert statistics.median(evaluate(tagger, labelled(30, 9)).overall.recall for tagger in taggers) > 0.97


def test_spelling_tags_words_that_the_dictionary_lacks():
    stems = ["walk", "jump", "farm", "paint", "hunt", "mark", "talk", "print"]
    listed = {"the": ["DET"], **{s + end: [tag] for s in stems[:4] for end, tag in (("er", "NOUN"), ("ed", "VERB"))}}
    text = [["the", a + "er", b + "ed"] for a in stems for b in stems] + [
        [s + end] for s in stems for end in ("er", "ed")
    ]
    tagger = induce(text, listed, encoder=None)
    assert tagger.settings["spelling"]
    assert [result.tags for result in tagger.tag(["plumber", "plumbed"])] == [["NOUN"], ["VERB"]]


def test_with_spelling_only_a_frequent_unlisted_word_has_weights_of_its_own():
    text = [*unlabelled(40), *[["the", "zebra", "left", "."]] * 3, *[["the", "okapi", "left", "."]] * 2]
    for spelling, expected in ((True, {"word zebra"}), (False, {"word zebra", "word okapi"})):
        weights = induce(text, DICTIONARY, encoder=None, smoothing=1, spelling=spelling).weights
        assert {name for (name, _), weight in weights.items() if weight} & {"word zebra", "word okapi"} == expected


def test_neither_gold_tags_nor_the_dictionarys_order_or_names_matter(encoder):
    tagger = induce(unlabelled(40), DICTIONARY, encoder=encoder())
    names = {"DET": "4", "NOUN": "3", "VERB": "2", "PUNCT": "1"}
    renamed = {word: [names[tag] for tag in tags[::-1] * 2] for word, tags in reversed(DICTIONARY.items())}
    other = induce([{**row, "tags": row["tags"][::-1]} for row in labelled(40)], renamed, encoder=encoder())
    for one, two in zip(tagger.tag(unlabelled(9, 1)), other.tag(unlabelled(9, 1)), strict=True):
        assert [names[tag] for tag in one.tags] == two.tags


def test_it_saves_loads_and_keeps_offsets(tmp_path):
    tagger = induce(unlabelled(40), {**DICTIONARY, "C++": ["NOUN"]}, encoder=None, smoothing=float("inf"))
    tagger.save_pretrained(tmp_path)
    texts = ["😀 The train  left.\nA C++ saw the zebra.", "", ["the", "house"], "the train " * 300]
    results = InducedTagger.from_pretrained(tmp_path).tag(texts)
    assert_same(results, tagger.tag(texts))
    assert [texts[0][span.start : span.end] for span in results[0].spans][:7] == [
        "😀",
        "The",
        "train",
        "left",
        ".",
        "A",
        "C++",
    ]
    assert list(map(len, (result.tags for result in results))) == [11, 0, 2, 600]
    (tmp_path / "induced.safetensors").write_bytes(b"broken")
    with pytest.raises(OSError, match="damaged"):
        InducedTagger.from_pretrained(tmp_path)


def test_the_command_line_from_text_to_a_corrected_memory(run, files, encoder):
    command = ["induce", files / "text.txt", "--dictionary", files / "tags.txt", "-o", files / "tagger"]
    run(*command, "--memory", files / "copy", "--encoder", encoder())
    gold = write_rows(files / "gold.jsonl", labelled(20, 1))
    for name in ("tagger", "copy"):
        assert json.loads(run("evaluate", files / name, gold, "--json", "--errors").out)["accuracy"] > 0.85
        assert json.loads(run("tag", files / name, "--text", "The train left.").out)["tags"] == [
            "DET",
            "NOUN",
            "VERB",
            "PUNCT",
        ]
    examples = BertForNeighborTokenCopy.from_pretrained(files / "copy").list_examples()
    assert all(example.source.startswith("model-labelled:") for example in examples)
    fix = {"text": examples[0].text, "tokens": examples[0].words, "tags": ["X"] * len(examples[0].words)}
    run("add", files / "copy", write_rows(files / "fix.jsonl", [fix]))
    run("remove", files / "copy", "--source", "model-labelled")
    assert BertForNeighborTokenCopy.from_pretrained(files / "copy").labels == ["X"]
    assert "--overwrite" in run(*command, status=1).err
    assert "no explain" in run("tag", files / "tagger", "--text", "a", "--explain", status=1).err
    assert "induced tagger" in run("audit", files / "tagger", status=1).err


def test_unpunctuated_text_is_taken_by_line(run, files):
    (files / "text.txt").write_text("the train left\n" * 9)
    command = ["induce", files / "text.txt", "--dictionary", files / "tags.txt", "-o", files / "out", "--no-encoder"]
    assert "in 9 sentence(s)" in run(*command, "--lines").err


def test_a_labelled_file_is_a_dictionary_too(tmp_path):
    expected = {word: set(tags) for word, tags in DICTIONARY.items()}
    assert read_dictionary(write_rows(tmp_path / "rows.jsonl", labelled(99))) == expected
    lines = ("".join(f"{w} x {t}\n" for w, t in zip(*row.values(), strict=True)) for row in labelled(99))
    (tmp_path / "columns.txt").write_text("\n".join(lines))
    with pytest.raises(ValueError, match="--tag-column"):
        read_dictionary(tmp_path / "columns.txt")
    assert read_dictionary(tmp_path / "columns.txt", tag_column=3) == expected
    tagger = induce([row["tokens"] for row in ROWS], write_rows(tmp_path / "spans.jsonl", ROWS), encoder=None)
    assert found(tagger.tag("We met Jane Austen")) == [("Jane Austen", "person")]


def test_a_dictionary_as_people_save_it(tmp_path):
    (tmp_path / "tags.tsv").write_bytes(
        "\ufeffWord Tags\r\nthe  DET \r\n\r\nNew York\tPROPN\r\n# SYM\r\n, ,\r\nthe X".encode()
    )
    expected = {"the": {"DET", "X"}, "New York": {"PROPN"}, "#": {"SYM"}, ",": {","}}
    assert read_dictionary(tmp_path / "tags.tsv") == expected
    (tmp_path / "tags.csv").write_text("word,tag\nsoup,NOUN\ntrain,NOUN VERB\n")
    assert read_dictionary(tmp_path / "tags.csv") == {"soup": {"NOUN"}, "train": {"NOUN", "VERB"}}
    (tmp_path / "tags.csv").write_text('My list\n\nTags;Word;Note\n"NOUN VERB";train;rail\n')
    assert read_dictionary(tmp_path / "tags.csv") == {"train": {"NOUN", "VERB"}}
    (tmp_path / "tags.csv").write_text("word,tag\nsoup,NOUN\nsoup,NOUN VERB\n")
    with pytest.raises(ValueError, match="several tags"):
        read_dictionary(tmp_path / "tags.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("text.txt", " \n", "The text is empty"),
        ("text.txt", "Nothing known", "lists no word"),
        ("text.txt", "the train left\n" * 9, "--lines"),
        ("tags.txt", "\n", "tags.txt is empty"),
        ("tags.txt", "the DET\ngarden\n", "line 2: 'garden' has no tag"),
        ("tags.txt", "the DET 52\n", "line 1: '52' is not a tag"),
        ("tags.txt", "train NOUN, VERB\n", "line 1: 'NOUN,' is not a tag"),
        ("tags.txt", "# my word list\nthe DET\n", "line 1: this looks like a comment"),
    ],
)
def test_bad_input_is_named(run, files, name, content, message):
    (files / name).write_text(content)
    command = ["induce", files / "text.txt", "--dictionary", files / "tags.txt", "-o", files / "out", "--no-encoder"]
    assert message in run(*command, status=1).err
    assert not (files / "out").exists()
