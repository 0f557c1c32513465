"""`run_ner_neighbor.py`, also in several processes, killed, and with the Hub."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from datasets import ClassLabel, Dataset, Features, Sequence, Value
from loopback_hub import Repository
from samples import PLAIN_ROWS, TEXTS, assert_same, by_context, write_rows

from neighbor_tagger import BertForNeighborTokenCopy
from neighbor_tagger.run_ner_neighbor import main

SCRIPT = Path(__file__).parent.parent / "run_ner_neighbor.py"
KILLED = """
import os, sys
from transformers import TrainerState
from neighbor_tagger.run_ner_neighbor import main
save = TrainerState.save_to_json
TrainerState.save_to_json = lambda state, path: os._exit(9) if state.global_step == 12 else save(state, path)
main(sys.argv[1:])
"""


@pytest.fixture
def flags(steady, tmp_path):
    files = {"train": by_context(45, 0), "validation": by_context(11, 1), "test": by_context(7, 2)}
    defaults = {f"{name}_file": write_rows(tmp_path / f"{name}.jsonl", rows) for name, rows in files.items()}
    defaults |= {"model_name_or_path": steady, "do_train": True, "do_eval": True, "use_cpu": True, "adapt": False}
    defaults |= {"num_train_epochs": 3, "learning_rate": 1e-3, "logging_steps": 1, "train_neighbors": 3}

    def make(output, **options):
        chosen = {**defaults, "output_dir": tmp_path / output, **options}
        return [str(part) for name, value in chosen.items() if value is not None for part in (f"--{name}", value)]

    return make


def read(path):
    return json.loads(path.read_text())


def test_two_processes_give_what_one_does(flags, tmp_path):
    assert main(flags("one", do_predict=True)) == 0
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node", "2", "--standalone", "--local_addr"]
    options = {
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 2,
        "ddp_find_unused_parameters": False,
        "do_predict": True,
    }
    subprocess.run([*launch, "127.0.0.1", SCRIPT, *flags("two", **options)], check=True)
    one, two = (
        {
            "losses": [step["loss"] for step in read(folder / "trainer_state.json")["log_history"][:-1]],
            "metrics": {
                k: v for k, v in read(folder / "all_results.json").items() if "time" not in k and "per" not in k
            },
            "tags": (folder / "predictions.txt").read_text(),
        }
        for folder in (tmp_path / "one", tmp_path / "two")
    )
    assert two["losses"] == pytest.approx(one["losses"], rel=2e-3, abs=1e-5)
    assert {**two["metrics"], "total_flos": 0} == pytest.approx({**one["metrics"], "total_flos": 0}, abs=1e-3)
    assert (two["tags"], two["metrics"]["eval_samples"]) == (one["tags"], 11)


def test_a_run_killed_while_saving_resumes_to_the_same_weights(flags, encoder, tmp_path):
    options = {"model_name_or_path": encoder(), "save_steps": 4, "adapt": True}  # with dropout
    assert main(flags("whole", **options)) == 0
    assert subprocess.run([sys.executable, "-c", KILLED, *flags("killed", **options)]).returncode == 9
    assert main(flags("killed", **options)) == 0
    whole, resumed = (BertForNeighborTokenCopy.from_pretrained(tmp_path / name) for name in ("whole", "killed"))
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=1e-6)
    assert_same(resumed.tag(TEXTS), whole.tag(TEXTS))


def test_overwriting_leaves_no_checkpoint_of_the_earlier_run(flags, tmp_path):
    assert main(flags("out", max_steps=4, save_steps=2)) == 0
    assert main(flags("out", max_steps=4, save_steps=2)) == 1
    assert main(flags("out", max_steps=1, overwrite_output_dir=True)) == 0
    assert [path.name for path in (tmp_path / "out").glob("checkpoint-*")] == ["checkpoint-1"]


def test_another_programs_folder_is_refused_before_training(flags, tmp_path, capsys):
    (tmp_path / "out" / "checkpoint-1").mkdir(parents=True)
    (tmp_path / "out" / "config.json").write_text('{"model_type": "bert"}')
    assert main(flags("out", overwrite_output_dir=True)) == 1
    assert "belongs to something else" in capsys.readouterr().err
    assert (tmp_path / "out" / "checkpoint-1").exists()


def test_a_data_set_through_a_json_file_of_arguments(steady, tmp_path):
    names = ["O", "B-name"]
    features = Features({"line": Sequence(Value("string")), "chunk_tags": Sequence(ClassLabel(names=names))})
    for split, seed in (("train", 0), ("validation", 1), ("test", 2)):
        rows = [{"line": r["tokens"], "chunk_tags": list(map(names.index, r["tags"]))} for r in by_context(20, seed)]
        Dataset.from_list(rows, features).to_parquet(tmp_path / "data" / f"{split}.parquet")
    arguments = {
        **{"model_name_or_path": str(steady), "dataset_name": str(tmp_path / "data"), "cache_dir": str(tmp_path / "c")},
        **{"task_name": "chunk", "text_column_name": "line", "max_train_samples": 15, "decode": "dp"},
        **{"do_train": True, "do_eval": True, "do_predict": True, "return_entity_level_metrics": True},
        "output_dir": str(tmp_path / "out"),
    }
    (tmp_path / "run.json").write_text(json.dumps(arguments))
    assert main([str(tmp_path / "run.json")]) == 0
    model = BertForNeighborTokenCopy.from_pretrained(tmp_path / "out")
    assert (model.labels, len(model.list_examples()), model.config.decode) == (["name"], 15, "dp")
    assert read(tmp_path / "out/eval_results.json")["eval_name_number"] == 20
    assert "predict_f1" in read(tmp_path / "out/predict_results.json")
    lines = (tmp_path / "out/predictions.txt").read_text().splitlines()
    assert [line.split() for line in lines] == [result.tags for result in model.tag(by_context(20, 2))]


def test_another_label_set_needs_no_training(flags, folder, tmp_path):
    memory = write_rows(tmp_path / "plain.jsonl", PLAIN_ROWS)
    texts = write_rows(tmp_path / "texts.jsonl", [{"text": "The garden rose"}])
    options = {"memory_file": memory, "validation_file": memory, "test_file": texts, "do_predict": True}
    assert main(flags("out", model_name_or_path=folder, do_train=False, **options)) == 0
    assert read(tmp_path / "out/eval_results.json")["eval_accuracy"] == 1
    assert (tmp_path / "out/predictions.txt").read_text() == "DET NOUN VERB\n"
    assert BertForNeighborTokenCopy.from_pretrained(folder).labels == ["city", "person"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"do_train": False, "do_eval": False}, "nothing to do"),
        ({"validation_file": None}, "--validation_file is not given"),
        ({"train_file": "missing.conll"}, "missing.conll"),
        ({"train_neighbors": 0}, "train_neighbors must be"),
        ({"output_dir": "model"}, "--overwrite_output_dir"),
    ],
)
def test_mistakes_are_named_before_training(flags, folder, options, message, capsys, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert main(flags("out", **options)) == 1
    assert message in capsys.readouterr().err


def test_pushes_are_private_whole_and_without_pickles(flags, hub, tmp_path):
    def push(name):
        command = [sys.executable, SCRIPT, *flags(name, push_to_hub=True, hub_model_id=f"team/{name}", save_steps=9)]
        return subprocess.run(command, env=hub.environment(tmp_path / "hf"), capture_output=True, text=True)

    hub.repositories["team/open"] = Repository(private=False)
    assert "team/open is public" in push("open").stderr
    assert not hub.repositories["team/open"].files
    assert push("tagger").returncode == 0
    repository = hub.repositories["team/tagger"]
    assert repository.private
    assert len(repository.commits) > 2
    for files in list(repository.commits.values())[1:]:
        assert {"manifest.json", "modeling_neighbor_tagger.py"} <= files.keys()
        assert not [name for name in files if name.endswith((".bin", ".pt", ".pth")) or "checkpoint" in name]
