"""Pushing with the real client, and loading where this package is not installed."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from loopback_hub import Repository
from samples import TEXTS

PUSH = """
import sys
from neighbor_tagger import BertForNeighborTokenCopy
model = BertForNeighborTokenCopy.from_pretrained(sys.argv[1])
"""
LOAD = """
import importlib.util, json, sys
import transformers
from transformers import AutoModel, pipeline
assert importlib.util.find_spec("neighbor_tagger") is None
name, texts = sys.argv[1], json.loads(sys.argv[2])
model = AutoModel.from_pretrained(name, trust_remote_code=True)
tags = [[result.tags for result in model.tag(texts)]]
for task in ("token-classification", "ner"):
    rows = pipeline(task, model=name, trust_remote_code=True)(texts, ignore_labels=[])
    tags.append([[word["entity"] for word in row] for row in rows])
model.add_examples([{"tokens": ["hot", "soup"], "tags": ["O", "B-food"]}])
model.save_pretrained("again")
again = AutoModel.from_pretrained("again", trust_remote_code=True)
print(json.dumps({"version": transformers.__version__, "tags": tags, "labels": again.labels}))
"""


def python(executable, code, *arguments, hub, folder):
    done = subprocess.run(
        [executable, "-c", code, *arguments],
        env=hub.environment(folder / "hf"),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["current", "4.51.3"])
def clean_python(request, tmp_path_factory):
    """A Python with torch and transformers, and without this package: an editable install's hook does not run there."""
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    if request.param != "current":
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", packages]
        subprocess.run([*pip, f"transformers=={request.param}"], check=True)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python", request.param


def test_a_pushed_model_loads_without_this_package(clean_python, model, folder, hub, tmp_path):
    executable, version = clean_python
    python(sys.executable, PUSH + "model.push_to_hub('team/tagger')", folder, hub=hub, folder=tmp_path)
    assert hub.repositories["team/tagger"].private
    printed = json.loads(python(executable, LOAD, "team/tagger", json.dumps(TEXTS), hub=hub, folder=tmp_path))
    assert printed["tags"] == [[result.tags for result in model.tag(TEXTS)]] * 3
    assert printed["labels"] == ["city", "food", "person"]
    assert version in ("current", printed["version"])


def test_pushes_keep_examples_private(folder, hub, tmp_path):
    hub.repositories["team/open"] = Repository(private=False)
    code = """
from neighbor_tagger import NeighborTaggerPipeline
pipe = NeighborTaggerPipeline(model)
save_and_push = lambda name: model.save_pretrained("copy", push_to_hub=True, repo_id=name)
for push in (model.push_to_hub, pipe.push_to_hub, save_and_push):
    try:
        push("team/open")
    except ValueError as error:
        print(error)
model.push_to_hub("team/shared", private=False)
first = model.push_to_hub("team/tagger").oid
model.remove_examples(source="a.conll:1")
model.save_pretrained("copy", push_to_hub=True, repo_id="team/tagger")
for revision in (first, None):
    print(len(BertForNeighborTokenCopy.from_pretrained("team/tagger", revision=revision).list_examples()))
"""
    printed = python(sys.executable, PUSH + code, folder, hub=hub, folder=tmp_path).splitlines()
    assert [line[:19] for line in printed] == ["team/open is public"] * 3 + ["5", "4"]
    assert hub.repositories["team/open"].files == {}
    assert not hub.repositories["team/shared"].private
    assert b"left for Vienna" in b"".join(hub.repositories["team/shared"].files.values())
    assert b"left for Vienna" not in b"".join(hub.repositories["team/tagger"].files.values())


ENDPOINT = """
import json, runpy, sys
handler = runpy.run_path(sys.argv[1] + "/handler.py")["EndpointHandler"](sys.argv[1])
try:
    explained = handler({"inputs": "Ada left", "parameters": {"explain": True}})
except ValueError as error:
    explained = str(error)
print(json.dumps([handler({"inputs": sys.argv[2], "parameters": {"decode": "dp"}}), explained]))
"""


@pytest.mark.parametrize("allowed", [False, True])
def test_the_saved_handler_runs_without_this_package(clean_python, new_model, hub, tmp_path, allowed):
    model = new_model(endpoint_evidence=allowed, backend="int8" if allowed else "torch")
    model.save_pretrained(folder := tmp_path / "model")
    spans, explained = json.loads(python(clean_python[0], ENDPOINT, folder, TEXTS[1], hub=hub, folder=tmp_path))
    expected = model.tag(TEXTS[1], decode="dp").spans
    assert [(s["start"], s["end"], s["entity_group"]) for s in spans] == [(s.start, s.end, s.label) for s in expected]
    assert ("Nobody saw Ada" in str(explained), "endpoint_evidence" in str(explained)) == (allowed, not allowed)
    assert ("onnxruntime" in (folder / "requirements.txt").read_text()) == allowed


def test_saving_keeps_a_handler_and_requirements_of_the_users_own(model, folder):
    for name in ("handler.py", "requirements.txt"):
        (folder / name).write_text("# mine")
    model.save_pretrained(folder)
    assert {(folder / name).read_text() for name in ("handler.py", "requirements.txt")} == {"# mine"}
