"""The encoder in bfloat16 and in ONNX Runtime."""

import copy
import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from encoders import ARCHITECTURES
from samples import ROWS, TEXTS, assert_same, found, random_rows, row, write_rows

from neighbor_tagger import BertForNeighborTokenCopy, read_examples
from neighbor_tagger.app.demo import EXAMPLES
from neighbor_tagger.memory_neighbor_tagger import digest

MANY = [one["tokens"] * (1 + i % 9) for i, one in enumerate(random_rows(400, seed=3))]


def agreement(results, others):
    return np.mean(
        [a == b for one, other in zip(results, others, strict=True) for a, b in zip(one.tags, other.tags, strict=True)]
    )


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_onnx_gives_what_torch_does(new_model, architecture):
    exact, fast = (new_model(architecture=architecture, backend=name) for name in ("torch", "onnx"))
    assert fast.backend == "onnx"
    assert_same(fast.tag([*TEXTS, *MANY]), exact.tag([*TEXTS, *MANY]))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("backend", ["bf16", "int8"])
def test_reduced_precision_nearly_agrees(new_model, architecture, backend):
    exact, fast = (new_model(random_rows(40), architecture, backend=name) for name in ("torch", backend))
    assert fast.backend == backend
    assert agreement(fast.tag(MANY), exact.tag(MANY)) > 0.99
    assert next(fast.parameters()).dtype == torch.float32


def test_in_int8_one_input_does_not_change_another(real_model):
    model = real_model(read_examples(EXAMPLES / "reviews.md"))
    model.config.backend = "int8"
    text, others = "We had laksa in Seville on Monday.", ["!!! ??? ### $$$ %%% &&& *** (((", "A B C D E F G H I J"]
    alone, together = model.tag(text), model.tag([text, *others])[0]
    assert (model.backend, together.tags) == ("int8", alone.tags)
    assert ("Seville", "city") in found(alone)
    assert together.scores == pytest.approx(alone.scores, abs=0.02)


def test_changing_the_back_end_or_the_weights_encodes_the_memory_again(new_model):
    model = new_model()
    model.config.backend = "int8"
    assert_same(model.tag(TEXTS), new_model(backend="int8").tag(TEXTS))
    exact = new_model()
    for one in (model, exact):
        with torch.no_grad():
            one.encoder.encoder.layer[0].output.dense.weight.mul_(30)
    model.config.backend = "onnx"
    assert_same(model.tag(TEXTS), exact.tag(TEXTS))


def test_the_graph_is_saved_and_an_edit_keeps_it(new_model, tmp_path):
    model = new_model(backend="int8")
    model.save_pretrained(tmp_path)
    [graph] = tmp_path.glob("*.onnx")
    written = graph.stat().st_mtime_ns
    with BertForNeighborTokenCopy.editing(tmp_path) as loaded:
        for one in (loaded, copy.deepcopy(loaded)):
            assert_same(one.tag(TEXTS), model.tag(TEXTS))
        loaded.add_examples([row("hot soup/food")], adapt=True)
    assert graph.stat().st_mtime_ns == written
    code = f"import sys, neighbor_tagger as n; n.BertForNeighborTokenCopy.from_pretrained({str(tmp_path)!r}).tag('a');"
    subprocess.run([sys.executable, "-c", code + "assert 'onnx' not in sys.modules"], check=True)
    with BertForNeighborTokenCopy.editing(tmp_path, backend="torch"):
        pass
    assert not graph.exists()


def test_a_collapsed_back_end_is_never_served(new_model, tmp_path, caplog):
    new_model(backend="int8").save_pretrained(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    [(key, name)] = manifest["graphs"].items()
    graph = onnx.load(tmp_path / name)
    for tensor in graph.graph.initializer:
        if tensor.name.endswith(".s"):  # as if the sums had overflowed
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) * -200, tensor.name))
    manifest["graphs"][key] = f"backend-{digest(graph.SerializeToString())}.onnx"
    (tmp_path / manifest["graphs"][key]).write_bytes(graph.SerializeToString())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    model = BertForNeighborTokenCopy.from_pretrained(tmp_path)
    assert_same(model.tag(TEXTS), new_model().tag(TEXTS))
    assert model.backend == "torch"
    assert "the exact encoder runs instead" in caplog.text


def test_the_command_line_chooses_the_back_end(run, encoder, tmp_path):
    model, rows = tmp_path / "model", write_rows(tmp_path / "rows.jsonl", ROWS)
    run("build", model, "--examples", rows, "--encoder", encoder(), "--backend", "int8", "--layers", "1,2")
    assert {"backend": "int8", "layers": [1, 2]}.items() <= json.loads(run("info", model, "--json").out).items()
    assert "B-city" in run("tag", model, "--text", "to Tokyo").out
    run("set", model, "--backend", "bf16", "--decode", "dp")
    assert {"backend": "bf16", "decode": "dp"}.items() <= json.loads(run("info", model, "--json").out).items()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("options", [{}, {"backend": "bf16"}, {"exact_up_to": 0}, {"preset": "paper"}])
def test_a_gpu_agrees_with_the_cpu(new_model, options):
    cpu, gpu = (new_model(random_rows(300), **options).to(device) for device in ("cpu", "cuda"))
    for decode in ("marginal", "dp"):
        assert agreement(gpu.tag(MANY, decode=decode, explain=True), cpu.tag(MANY, decode=decode)) > 0.99
    if gpu.similarity is not None:
        gpu.adapt()
    gpu.audit()
    assert found(gpu.tag("Ada left for Tokyo")) == [("Ada", "person"), ("Tokyo", "city")]
