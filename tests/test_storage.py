"""A model's folder: its format, whole saves, and damage."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import ROWS, TEXTS, assert_same, random_rows, row
from transformers import AutoTokenizer
from transformers.dynamic_module_utils import get_relative_imports

import neighbor_tagger
from neighbor_tagger import BertForNeighborTokenCopy

load = BertForNeighborTokenCopy.from_pretrained


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def test_a_model_is_safetensors_and_json_with_a_version(folder):
    assert {Path(name).suffix for name in contents(folder)} == {".safetensors", ".json", ".py", ".md", ".txt"}
    assert json.loads((folder / "manifest.json").read_text())["format_version"] == 1
    assert len({path.stat().st_mode for path in folder.glob("[!.]*")}) == 1
    assert AutoTokenizer.from_pretrained(folder, trust_remote_code=True).tokenize("the train") == ["the", "train"]


def test_the_modeling_file_imports_every_flat_file(folder):
    """transformers 4.51 follows only one step of imports when it loads code from a folder."""
    flat = {path.stem for path in Path(neighbor_tagger.__file__).parent.glob("*_neighbor_tagger.py")}
    assert {*get_relative_imports(folder / "modeling_neighbor_tagger.py"), "modeling_neighbor_tagger"} == {
        *flat,
        "handler",
    }


def test_the_card_has_counts_and_usage_but_no_example(model, folder):
    card = folder / "README.md"
    assert "| city | 3 | 3 |" in card.read_text()
    assert "AutoModel.from_pretrained('model', trust_remote_code=True)" in card.read_text()
    assert "Darwin" not in card.read_text()
    card.write_text(card.read_text() + "\nThe owner's notes.\n")
    model.rename_label("city", "<b>|town")
    model.save_pretrained(folder)
    assert "| &#60;b&#62;&#124;town | 3 |" in card.read_text()
    assert "city" not in card.read_text()
    assert card.read_text().endswith("The owner's notes.\n")


def test_a_removed_example_is_gone_from_the_files(folder):
    with BertForNeighborTokenCopy.editing(folder) as model:
        model.remove_examples(source="a.conll:1")
    assert not any(b"left for Vienna" in path.read_bytes() for path in folder.iterdir())


def test_adding_an_example_rewrites_neither_weights_nor_vectors(folder):
    before = {path: path.stat().st_ino for path in folder.glob("*.safetensors")}
    with BertForNeighborTokenCopy.editing(folder) as model:
        model.add_examples([row("see Chicago/city")])
    assert {path: path.stat().st_ino for path in before} == before


KILLED_SAVES = """
import os, shutil, signal, sys, torch
from neighbor_tagger import BertForNeighborTokenCopy
torch.set_num_threads(1)
old, new, out = sys.argv[1:]
model = BertForNeighborTokenCopy.from_pretrained(new)
for step in range(1000):
    shutil.copytree(old, f"{out}/{step}")
    if os.fork() == 0:
        changes = iter(range(1000))
        def kill_before_a_change(event, _):
            if event in ("os.rename", "os.remove", "os.chmod") and next(changes) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill_before_a_change)
        model.save_pretrained(f"{out}/{step}")
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork")
def test_a_killed_save_leaves_the_old_model_or_the_new(model, folder, new_model, tmp_path):
    new = new_model(random_rows(5), "roberta", decode="dp")  # other weights, tokenizer, config and memory
    new.save_pretrained(tmp_path / "new")
    subprocess.run([sys.executable, "-c", KILLED_SAVES, folder, tmp_path / "new", tmp_path / "out"], check=True)
    states = []
    for step in range(len(os.listdir(tmp_path / "out"))):
        loaded = load(tmp_path / "out" / str(step))
        states.append(loaded.config.decode == "dp")
        expected = new if states[-1] else model
        assert loaded.list_examples() == expected.list_examples()
        assert_same(loaded.tag(TEXTS), expected.tag(TEXTS))
    assert states == sorted(states)
    assert min(states.count(False), states.count(True)) > 3


def test_a_save_never_undoes_another_writer_s_edit(folder):
    first, second = load(folder), load(folder)
    first.add_examples([row("see Chicago/city")])
    first.save_pretrained(folder)
    with pytest.raises(FileExistsError, match="has changed"):
        second.save_pretrained(folder)
    assert len(load(folder).list_examples()) == len(ROWS) + 1


def test_writers_wait_for_each_other(folder):
    (files := folder.with_name("files")).mkdir()
    for i, one in enumerate(random_rows(3)):
        (files / f"{i}.jsonl").write_text(json.dumps(one))
    commands = [[sys.executable, "-m", "neighbor_tagger", "add", folder, file] for file in files.iterdir()]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(subprocess.call, commands)) == [0, 0, 0]
    assert len(load(folder).list_examples()) == len(ROWS) + 3


def test_decode_options_edited_in_config_json_apply(folder):
    path = folder / "config.json"
    path.write_text(path.read_text().replace('"marginal"', '"dp"'))
    assert load(folder).tag(TEXTS[0]).segments


def test_another_program_s_folder_is_not_overwritten(model, encoder, tmp_path):
    other = shutil.copytree(encoder(), tmp_path / "other")
    before = contents(other)
    with pytest.raises(FileExistsError, match="belongs to something else"):
        model.save_pretrained(other)
    assert contents(other) == before


def rewrite(pattern, change):
    def damage(folder):
        path = next(folder.glob(pattern))
        path.write_bytes(change(path.read_bytes()))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "not a neighbor-tagger model"),
        (lambda folder: next(folder.glob("vectors-*")).unlink(), "damaged: vectors-.* is missing"),
        (rewrite("vectors-*", lambda b: b[:-1] + bytes([b[-1] ^ 1])), "damaged: vectors-.* checksum"),
        (rewrite("examples-*", lambda b: b[:50]), "damaged: examples-"),
        (rewrite("encoder-*", lambda b: b[:500]), "damaged: encoder-"),
        (rewrite("encoder-*", lambda b: b[:-1] + bytes([b[-1] ^ 1])), "damaged: encoder-.* checksum"),
        (rewrite("manifest.json", lambda b: b[:50]), "damaged: manifest.json"),
        (rewrite("manifest.json", lambda b: b"[]"), "damaged: manifest.json"),
        (rewrite("manifest.json", lambda b: b.replace(b'"vectors-', b'"../vectors-')), "damaged: manifest.json"),
        (rewrite("manifest.json", lambda b: b.replace(b'_version": 1', b'_version": 2')), "version 2.*Upgrade"),
    ],
)
def test_damage_gives_one_error_and_nothing_is_written(folder, run, damage, message):
    damage(folder)
    before = contents(folder)
    with pytest.raises(OSError, match=message):
        load(folder)
    assert len(run("rename", folder, "city", "town", status=1).err.splitlines()) == 1
    assert contents(folder) == before


def test_what_is_not_a_model(encoder, folder, tmp_path):
    with pytest.raises(OSError, match="no model folder"):
        load(tmp_path / "missing")
    with pytest.raises(OSError, match="from_encoder"):
        load(encoder())
    with pytest.raises(ValueError, match="from_pretrained"):
        BertForNeighborTokenCopy.from_encoder(folder)
    with pytest.raises(ValueError, match="Did you mean 'decode'"):
        load(folder, decoder="dp")
