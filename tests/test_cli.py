"""The commands."""

import csv
import io
import json
import os
import pty
import random
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
from samples import PLAIN_ROWS, ROWS, random_rows, row, typed
from seqeval.metrics import classification_report

from neighbor_tagger import BertForNeighborTokenCopy, read_examples

COMMAND = [sys.executable, "-m", "neighbor_tagger"]


def write_columns(path, rows):
    path.write_text("".join("".join(map("{}\t{}\n".format, r["tokens"], r["tags"])) + "\n" for r in rows))
    return path


def rows_of(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def span_texts(rows):
    return [[span["text"] for span in one["spans"]] for one in rows]


def test_a_model_s_life(run, encoder, tmp_path):
    model, first = tmp_path / "model", write_columns(tmp_path / "first.conll", ROWS)
    assert "Read 5 example(s)" in run("build", model, "--examples", first, "--encoder", encoder()).err
    assert "--overwrite" in run("build", model, "--examples", first, "--encoder", encoder(), status=1).err
    food = write_columns(tmp_path / "food.conll", [row("we saw the soup/food in a garden")])
    assert "checked for food, and not for city, person" in run("add", model, food).err
    run("rename", model, "city", "place")
    [tagged] = rows_of(run("tag", model, "--text", "Ada saw soup in Tokyo.", "--explain"))
    assert [(span["text"], span["label"]) for span in tagged["spans"]] == [
        ("Ada", "person"),
        ("soup", "food"),
        ("Tokyo", "place"),
    ]
    assert tagged["spans"][1]["evidence"][0]["source"] == f"{food}:1"
    assert run("tag", model, "--text", "Ada saw", "--format", "text").out == "[Ada](person) saw\n"
    run("remove", model, "--source", "food.conll")
    run("remove", model, "--id", tagged["spans"][2]["evidence"][0]["example_id"])
    run("remove", model, "--label", "person", "--keep-examples")
    info = json.loads(run("info", model, "--json").out)
    assert (info["examples"], info["labels"]) == (4, {"place": {"spans": 2, "examples": 2, "checked": 4}})
    assert "place" in run("info", model).out


@pytest.mark.parametrize("options", [[], ["--no-well-formed"], ["--decode", "dp"]])
def test_evaluate_counts_as_seqeval_does(run, folder, tmp_path, options):
    rows = random_rows(60, labels=("person", "city", "food"))
    generator = random.Random(0)
    for one in rows:  # some gold tags are ill-formed
        one["tags"][generator.randrange(len(one["tags"]))] = generator.choice(["I-city", "O", "B-person"])
    file = write_columns(tmp_path / "test.conll", [*rows, ROWS[0]])
    predicted = [one["tags"] for one in rows_of(run("tag", folder, file, *options))]
    expected = classification_report(
        [r["tags"] for r in [*rows, ROWS[0]]], predicted, output_dict=True, zero_division=0
    )
    report = json.loads(run("evaluate", folder, file, "--json", *options).out)
    for name, scores in [*report["labels"].items(), ("micro avg", report)]:
        assert [scores[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            list(expected[name].values())
        )
    assert "1 of the 61 examples are in the memory" in run("evaluate", folder, file, *options).out


def test_evaluate_gives_accuracy_for_plain_tags(run, new_model, tmp_path):
    new_model(PLAIN_ROWS).save_pretrained(tmp_path / "model")
    file = write_columns(
        tmp_path / "t.conll", [{"tokens": ["A", "train", "rose", "."], "tags": ["DET", "NOUN", "NOUN", "PUNCT"]}]
    )
    assert json.loads(run("evaluate", tmp_path / "model", file, "--json").out)["accuracy"] == 0.75
    spans = write_columns(tmp_path / "spans.conll", ROWS)
    assert "the model gives plain tags" in run("evaluate", tmp_path / "model", spans, status=1).err


def test_evaluate_ignores_labels_that_the_file_was_not_checked_for(run, folder, tmp_path):
    file = write_columns(tmp_path / "t.conll", [row("Ada saw Tokyo/city"), row("Vienna/person saw")])
    assert json.loads(run("evaluate", folder, file, "--json").out)["precision"] == 1 / 3
    assert json.loads(run("evaluate", folder, file, "--json", "--labels", "city").out)["labels"] == {
        "city": {"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1}
    }


@pytest.mark.parametrize("suffix", ["jsonl", "conll"])
@pytest.mark.parametrize("plain", [False, True])
def test_export_loses_nothing(run, new_model, tmp_path, suffix, plain):
    odd_words = {
        "tokens": ["#", "New York", '"', "1"],
        "tags": ["O", "odd one", "7", "x"] if plain else ["O", "B-odd one", "O", "O"],
    }
    odd_words["scheme"] = "plain" if plain else "bio"
    model = new_model([odd_words, *PLAIN_ROWS] if plain else [odd_words, *ROWS])
    if not plain:
        model.add_examples([typed(" Take Ibuprofen[600mg](dose).\r\n\r\nThen\u2028a[i](x). ", document="d")])
    model.save_pretrained(tmp_path / "model")
    run("export", tmp_path / "model", tmp_path / f"out.{suffix}")
    assert sorted(read_examples(tmp_path / f"out.{suffix}"), key=lambda example: example.id) == model.list_examples()


def test_a_text_file_is_a_document_or_lines(run, folder, tmp_path):
    (file := tmp_path / "in.txt").write_bytes("\ufeffAda left.\r\n\r\nWe saw Tokyo.\r\n".encode())
    [document] = rows_of(run("tag", folder, file))
    assert (document["text"], document["source"]) == ("Ada left.\r\n\r\nWe saw Tokyo.\r\n", str(file))
    assert span_texts(rows_of(run("tag", folder, "--lines", file))) == [["Ada"], [], ["Tokyo"]]


TABLE = [{"id": "007", "body": "Ada saw\nTokyo.", "tags": "a,b"}, {"id": "NA", "body": "", "tags": ""}]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet"])
def test_a_row_s_other_fields_come_through(run, folder, tmp_path, suffix):
    file = tmp_path / f"in.{suffix}"
    if suffix == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([TABLE[0], {**TABLE[1], "body": None}]), file)
    elif suffix.startswith("json"):
        file.write_text(json.dumps(TABLE, indent=1) if suffix == "json" else "\n".join(map(json.dumps, TABLE)))
    else:
        with file.open("w", newline="") as out:
            out.write("Reviews, March\n\n")
            writer = csv.DictWriter(out, TABLE[0], delimiter=";" if suffix == "csv" else "\t")
            writer.writeheader()
            writer.writerows(TABLE)
    rows = rows_of(run("tag", folder, file, "--text-column", "Body"))
    assert [(r["id"], r["input_tags"], r["text"]) for r in rows] == [("007", "a,b", "Ada saw\nTokyo."), ("NA", "", "")]
    assert span_texts(rows) == [["Ada", "Tokyo"], []]
    assert "--text-column" in run("tag", folder, file, status=1).err


def test_awkward_rows(run, folder, tmp_path):
    (file := tmp_path / "rows").write_text('[\n {\n "text": "Ada left", "tokens": ["travel"], "n": NaN}]')
    [tagged] = rows_of(run("tag", folder, file))
    assert (tagged["tokens"], tagged["input_tokens"], tagged["n"]) == (["Ada", "left"], ["travel"], None)
    (file := tmp_path / "t.csv").write_text("id,type,body\n1,text,Ada\n2,text,Tokyo\n")
    assert "--text-column" in run("tag", folder, file, status=1).err


def test_csv_output_is_safe_in_a_spreadsheet(run, new_model, tmp_path):
    new_model([typed("see [=1+1](@sum) and [Zoë](name)")]).save_pretrained(tmp_path / "model")
    inputs = [{"text": "see =1+1 and Zoë", "=key": " =cmd()", "n": "-5"}, {"text": "", "late": 1}]
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, inputs)))
    run("tag", tmp_path / "model", file, "-o", tmp_path / "out.csv")
    table = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8-sig"))))
    assert [(r["input"], r["span"], r["label"], r["'=key"], r["n"], r["late"]) for r in table] == [
        ("1", "'=1+1", "'@sum", "' =cmd()", "-5", ""),
        ("1", "Zoë", "name", "' =cmd()", "-5", ""),
    ]


@pytest.mark.parametrize("format", ["jsonl", "conll"])
def test_output_reads_back_as_examples(run, folder, tmp_path, format):
    run("tag", folder, "--text", "Jane Austen saw Tokyo.", "--format", format, "-o", tmp_path / "out.txt")
    assert read_examples(tmp_path / "out.txt")[0].tags == ["B-person", "I-person", "O", "B-city", "O"]


def test_a_bad_row_is_named_and_nothing_is_lost(run, folder, tmp_path):
    (file := tmp_path / "in.jsonl").write_text('{"text": "Ada"}\n{"text": 5}\n')
    printed = run("tag", folder, file, status=1)
    assert (span_texts(rows_of(printed)), "line 2" in printed.err) == ([["Ada"]], True)
    (out := tmp_path / "out.jsonl").write_text("earlier")
    run("tag", folder, file, "-o", out, status=1)
    assert out.read_text() == "earlier"
    assert "would replace the input" in run("tag", folder, file, "-o", file, status=1).err


def test_standard_input_is_answered_as_it_comes(folder):
    with subprocess.Popen(
        [*COMMAND, "tag", folder, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for name in ("Ada", "Tokyo"):
            print(json.dumps({"tokens": ["we", "saw", name]}), file=process.stdin, flush=True)
            assert span_texts([json.loads(process.stdout.readline())]) == [[name]]
    assert process.returncode == 0


def test_a_terminal_gets_colours_and_no_control_codes_from_the_text(folder):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "tag", folder, "--text", "[bold]we saw Tokyo \x1b]0;title\x07", "--explain", "--decode", "dp"]
    subprocess.run(command, stdout=theirs, check=True, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    shown = os.read(ours, 100_000).decode()
    assert "mTokyo\x1b[0m" in shown
    assert "bold" in shown
    assert "copied from" in shown
    assert "\x1b]" not in shown


def test_help_does_not_import_torch():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    assert "evaluate" in done.stdout
    assert " torch" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "nowhere", "--text", "a"], "no model folder nowhere"),
        (["add", "nowhere", "bad.conll"], "bad.conll, line 2"),
        (["rename", "nowhere", "a", "b"], "no model folder nowhere"),
        (["tag", "model", "missing.txt"], "no file missing.txt"),
        (["tag", "model", "--text", "a", "--num-neighbors", "0"], "num_neighbors"),
        (["tag", "model", "--text", "a", "--device", "abacus"], "abacus"),
        (["add", "model", "bad.conll"], "bad.conll, line 2"),
        (["tag", "model", "Ada left."], "--text"),
        (["remove", "model"], "--id, --label or --source"),
    ],
)
def test_an_error_is_one_line(run, folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "bad.conll").write_text("Ada\tB-person\nleft\n")
    [line] = run(*arguments, status=1).err.splitlines()
    assert message in line
    assert sorted(os.listdir()) == ["bad.conll", "model"]
    assert len(BertForNeighborTokenCopy.from_pretrained(folder).list_examples()) == len(ROWS)
