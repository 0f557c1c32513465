"""`read_examples`, on files as users have them."""

import contextlib
import json
import logging

import datasets
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import marked_spans, row, typed

from neighbor_tagger import read_examples

ROWS = [row("Émile_Roux/person saw Oslo/city Bergen/city ."), row('# NA , 042 ; " Nice/city " null')]
TYPED = ["[Émile Roux](person) saw [Oslo](city) [Bergen](city) .", '# NA , 042 ; " [Nice](city) " null']
EXPECTED = [(r["tokens"], r["tags"]) for r in ROWS]


def columns(line, second_tags=None, first_tags=None, head=""):
    tags = [first_tags or ROWS[0]["tags"], second_tags or ROWS[1]["tags"]]
    return "".join(
        head + "".join(line.format(i=i + 1, word=w, tag=t[i]) + "\n" for i, w in enumerate(r["tokens"])) + "\n"
        for r, t in zip(ROWS, tags, strict=True)
    )


def with_prefixes(first, last):
    names = ["person", "person", "", "city", "city", ""]
    tags = [f"{p}-{name}" if name else "O" for p, name in zip(first, names, strict=True)]
    return columns("{word}\t{tag}", [tag.replace("B", last) for tag in ROWS[1]["tags"]], tags)


def table(delimiter, header=("Sentence #", "Word", "POS", "Tag"), every_row=True):
    lines = [delimiter.join(header)]
    for number, r in enumerate(ROWS, start=1):
        for i, (word, tag) in enumerate(zip(r["tokens"], r["tags"], strict=True)):
            cell = '"' + word.replace('"', '""') + '"' if word in ('"', delimiter) else word
            lines.append(delimiter.join([f"Sentence: {number}" if every_row or not i else "", cell, "X", tag]))
    return "\n".join(lines) + "\n"


def lines(rows):
    return "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows)


def values(marked):
    one = typed(marked)
    return [
        {"start": s["start"], "end": s["end"], "text": one["text"][s["start"] : s["end"]], "labels": [s["label"]]}
        for s in one["spans"]
    ]


def annotation(marked, **fields):
    return {"result": [{"type": "labels", "to_name": "text", "value": value} for value in values(marked)], **fields}


def task(marked, *annotations, **fields):
    return {"data": {"text": typed(marked)["text"]}, "annotations": list(annotations), **fields}


def triples(marked):
    return [list(span.values()) for span in typed(marked)["spans"]]


FILES = {
    "tabs.conll": columns("{word}\t{tag}"),
    "spaces.txt": columns("{word}  {tag}", head="# a comment\n"),
    "four.txt": "-DOCSTART- -X- O O\n\n" + columns("{word} NN I-NP {tag}", head="# sent_id = 1\n"),
    "numbered.iob2": columns("{i}\t{word}\t{tag}\t-\t-", head="# text = x\n"),
    "iob1.conll": with_prefixes("IIOIBO", "I"),
    "bioes.conll": with_prefixes("BEOSSO", "S"),
    "bilou.conll": with_prefixes("BLOUUO", "U"),
    "lower.conll": columns("{word}\t{tag}").replace("\tB-", "\tb-").replace("\tO", "\to"),
    "header.tsv": "token\tlabel\n" + columns("{word}\t{tag}"),
    "commas.csv": table(","),
    "semicolons.csv": "sep=;\nMy labels;;\n\n"
    + table(";", (" SENTENCE", "word ", "pos", "TAG"), every_row=False)
    + ";;;\n",
    "tabs.csv": table("\t"),
    "tokens.jsonl": lines(ROWS),
    "keys.json": json.dumps([{"Words": r["tokens"], "NER_tags": r["tags"]} for r in ROWS], indent=1),
    "spans.jsonl": lines(map(typed, TYPED)),
    "doccano.jsonl": lines(
        [*({"id": 1, "text": typed(t)["text"], "label": triples(t)} for t in TYPED), {"text": "Oslo", "label": []}]
    ),
    "spacy.json": json.dumps([[typed(t)["text"], {"entities": triples(t)}] for t in TYPED]),
    "prodigy.jsonl": lines([*(typed(t, answer="accept") for t in TYPED), typed("Oslo", answer="ignore")]),
    "studio.json": json.dumps(
        [
            *(task(t, annotation(t), annotation(t)) for t in TYPED),
            task("Oslo", annotation("Oslo", was_cancelled=True)),
            task("Bergen", predictions=[annotation("[Bergen](person)")]),
        ]
    ),
    "studio-min.json": json.dumps(
        [
            *({"id": t, "text": typed(t)["text"], "ner": values(t), "annotation_id": 1} for t in TYPED),
            {"id": 9, "text": "Oslo"},
        ]
    ),
    "typed.md": "\n".join(TYPED),
    "typed.txt": "\n\n".join(TYPED),
}
SAVED = {
    "as it is": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "stray spaces": lambda text: "\n" + text.replace("\n", "  \n") + "\n\n",
    "no last line end": str.rstrip,
}


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples(tmp_path / name, **options)

    return call


def words_and_tags(examples):
    return [(example.words, example.tags) for example in examples]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_however_it_was_saved(read, name, saved):
    assert words_and_tags(read(name, SAVED[saved](FILES[name]))) == EXPECTED


def test_reading_says_what_it_took_and_left(read, caplog):
    caplog.set_level(logging.INFO, "neighbor_tagger")
    read("studio.json", FILES["studio.json"])
    assert "Read 2 example(s)" in caplog.text
    assert "1 skipped; 1 not annotated" in caplog.text
    assert len(read("doccano.jsonl", FILES["doccano.jsonl"], keep_unmarked=True)) == 3


def test_sources_and_documents(read, tmp_path):
    examples = read("a.txt", "-DOCSTART- O\n\na O\n\nb O\n-DOCSTART- O\nc O\n")
    assert [e.source for e in examples] == [f"{tmp_path}/a.txt:{line}" for line in (3, 5, 7)]
    assert examples[0].document == examples[1].document != examples[2].document
    assert read("a.jsonl", lines([typed("a", id="doc-1")]))[0].source == "doc-1"


def test_io_plain_and_a_chosen_column(read):
    assert read("a.txt", "New city\nYork city\nis O\n")[0].tags == ["B-city", "I-city", "O"]
    assert read("a.txt", "# SYM\nYork city\nis O\n", scheme="plain")[0].tags == ["SYM", "city", "O"]
    assert read("a.txt", "a e-mail\nis o\n")[0].tags == ["B-e-mail", "O"]
    assert read("a.txt", FILES["four.txt"], tag_column=2)[1].tags == ["NN"] * 9
    assert read("a.csv", FILES["commas.csv"], tag_column="pos")[0].tags == ["X"] * 6


CONLLU = "# text = Don't go\n" + "".join(
    "\t".join([*cells.split(), *"_____"]) + "\n"
    for cells in ("1-2 Don't _ _ _", "1 Do do AUX VB", "2 n't not PART RB", "2.1 you you PRON PRP", "3 go go VERB VB")
)


@pytest.mark.parametrize("name", ["a.conllu", "a.conll"])
def test_conllu(read, name):
    assert words_and_tags(read(name, CONLLU)) == [(["Do", "n't", "go"], ["AUX", "PART", "VERB"])]
    assert read(name, CONLLU, tag_column="XPOS")[0].tags == ["VB", "RB", "VB"]


def test_numbers_with_names(read, tmp_path):
    names = ["O", "B-person", "I-person", "B-city"]
    numbered = [{"tokens": r["tokens"], "ner_tags": [names.index(tag) for tag in r["tags"]]} for r in ROWS]
    assert words_and_tags(read("a.jsonl", lines(numbered), tag_names=names)) == EXPECTED
    dataset = datasets.Dataset.from_list(numbered).cast_column(
        "ner_tags", datasets.List(datasets.ClassLabel(names=names))
    )
    assert words_and_tags(read_examples(dataset)) == EXPECTED
    dataset.to_parquet(tmp_path / "a.parquet")
    assert words_and_tags(read_examples(tmp_path / "a.parquet", tag_names=names)) == EXPECTED


def test_offsets_in_utf16_units(read):
    marked = "😀😀 [Roux](person) in 😀[Oslo](city)"
    result = annotation(marked)
    for item, shift in zip(result["result"], (2, 3), strict=True):
        item["value"]["start"] += shift
        item["value"]["end"] += shift
    for one in (result, annotation(marked)):
        assert marked_spans(*read("a.json", json.dumps([task(marked, one)]))) == [("Roux", "person"), ("Oslo", "city")]


DISAGREEING = json.dumps([task("Nice", *(annotation(f"[Nice]({label})") for label in ("a", "b", "b", "c")))])


@pytest.mark.parametrize(("choice", "label"), [("first", "a"), ("majority", "b"), ("last", "c")])
def test_a_choice_between_annotations(read, choice, label):
    assert read("a.json", DISAGREEING, annotation=choice)[0].labels == {label}


def test_spans_as_people_mark_them(read):
    assert words_and_tags(read_examples(["# A heading", *TYPED])) == EXPECTED
    assert marked_spans(*read("a.md", "see[ Oslo ]( city ) \\[sic\\](x)")) == [("Oslo", "city")]
    assert read("a.md", "[a](City) [b](city) [c](city )")[0].labels == {"city"}
    overlapping = lines([{"text": "Bank of Oslo", "spans": [[8, 12, "city"], [0, 12, "firm"]]}])
    assert marked_spans(*read("a.jsonl", overlapping, keep_longest=True)) == [("Bank of Oslo", "firm")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(read, encoding):
    with pytest.raises(ValueError, match=r"not UTF-8.*--encoding"):
        read("a.conll", FILES["tabs.conll"].encode(encoding))
    assert words_and_tags(read("a.conll", FILES["tabs.conll"].encode(encoding), encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "a\tO\nb\nc\tO\n", "line 2: the word 'b' has no tag"),
        ("a.conll", "a\tB-x\n\nb\tO\nc\tcity\n", "line 4: the tag 'city'"),
        ("a.conll", "a\tO\nb\tO\nc\tx\tO\n", "line 3.*3 columns"),
        ("a.conll", "a\t1\nb\t0\n", "numbers.*--tag-names"),
        ("a.conll", "a a DET\nwas be VERB\n", "--tag-column"),
        ("a.conll", "O O INTJ\nwas be VERB\na a DET\n", "--tag-column"),
        ("a.conll", "1 EU B-NP B-ORG\n2 is B-VP O\n", "--tag-column 3 or 4"),
        ("a.json", DISAGREEING.replace('"type": "labels"', '"type": "taxonomy"'), "another type than Labels"),
        ("a.conll", "\n\n", "holds no example"),
        ("a.txt", "Some plain text.\n", "Plain text needs its spans marked"),
        ("a.conllu", CONLLU.replace("AUX", "_"), "line 3.*no upos tag"),
        ("a.csv", "a,O\n", "no header"),
        ("a.csv", "word,tag\na,O\nb,\n", "line 3: the word 'b' has no tag"),
        ("a.csv", "word,tag\n,,O\n", "line 2: there are 3 cells"),
        ("a.csv", 'word,tag\n",O\nb,O\n', "line 2.*quotation mark"),
        ("a.csv", "sentence,word,tag\n1,a,O\n2,b,O\n1,c,O\n", "line 4.*comes up again"),
        ("a.csv", "text,label\nGood soup,positive\n", "holds whole texts"),
        ("a.jsonl", lines(ROWS) + '{"tok', "line 3: invalid JSON"),
        ("a.jsonl", lines([ROWS[0], {"tokens": ["a"], "tags": []}]), "line 2: there are 1 words and 0 tags"),
        ("a.jsonl", lines([{"text": "ab", "spans": [[0, 2, "x"], [1, 2, "y"]]}]), "'ab'.*'b'.*--keep-longest"),
        ("a.jsonl", lines([{"text": "😀 Oslo won", "label": [[3, 7, "x"]]}]), "UTF-16"),
        ("a.jsonl", lines([{"text": "Zoe\u0308 Roux won", "label": [[0, 8, "x"]]}]), "its accent as one"),
        ("a.jsonl", lines([{"text": "no labels"}]), "needs 'tokens' and 'tags'"),
        ("a.json", json.dumps([task("a Oslo", annotation("[Oslo](x)"))]), "quotes 'Oslo', but the text has 'a Os'"),
        ("a.json", DISAGREEING, "disagree.*--annotation"),
        ("a.json", "[" * 101 + "]" * 101, "nested more than 100"),
        ("a.json", "[" * 100_000, "nested more than 100"),
        ("a.md", "[a](x)\nsee [Oslo] (city)", "line 2.*no space between"),
        ("a.md", "see [Oslo](city", "is not a span"),
        ("a.md", "see [this](https://example.com)", "is not a span"),
        ("a.md", "a" * 10_000_001, "the limit is 10,000,000"),
        ("a.xlsx", "PK", "Save or unpack it as CSV"),
        ("a.parquet", "PK", "cannot be read as Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_place_and_the_cause(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(name, content)


def read_or_refuse(read, name, content):
    """Any error but a ValueError that names the file fails the test."""
    with contextlib.suppress(_Refused):
        try:
            examples = read(name, content)
        except ValueError as error:
            assert name in str(error) or "only in case" in str(error)
            raise _Refused from None
        for example in examples:
            assert all(word == word.strip() != "" for word in example.words)
            assert len(example.word_spans) == len(example.spans)


class _Refused(Exception):
    pass


@pytest.mark.parametrize("name", [*FILES, "a.conllu"])
@settings(max_examples=60)
@given(
    edits=st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 12), st.text('\t\n\r ,;"#[](){}:\\-_019BOé😀\u200b\ufeff', max_size=3)
        ),
        max_size=4,
    )
)
def test_fuzzed_files(read, name, edits):
    content = FILES.get(name, CONLLU)
    for where, length, inserted in edits:
        at = int(where * len(content))
        content = content[:at] + inserted + content[at + length :]
    read_or_refuse(read, name, content)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


KEYS = st.sampled_from(
    [
        "text",
        "tokens",
        "tags",
        "spans",
        "label",
        "start",
        "end",
        "data",
        "result",
        "value",
        "scheme",
        "checked_labels",
        "source",
        "id",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.parametrize("name", [name for name in FILES if ".json" in name])
@settings(max_examples=120)
@given(data=st.data())
def test_fuzzed_json_values(read, name, data):
    value = (
        json.loads(FILES[name]) if name.endswith(".json") else [json.loads(line) for line in FILES[name].splitlines()]
    )
    holders = list(containers(value))
    holder = holders[data.draw(st.integers(0, len(holders) - 1))]
    keys = st.sampled_from(list(holder)) | KEYS if isinstance(holder, dict) else st.integers(0, len(holder) - 1)
    holder[data.draw(keys)] = data.draw(JUNK)
    read_or_refuse(read, "a.json", json.dumps(value))
