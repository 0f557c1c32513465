"""`neighbor-tagger bulk`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from samples import random_rows, write_rows

KILLED = """
import os, sys
from neighbor_tagger.app.cli import main
replace = os.replace
os.replace = lambda old, new: os._exit(9) if "/00000005-" in str(new) else replace(old, new)
main(sys.argv[1:])
"""


@pytest.fixture
def job(folder, run, tmp_path):
    """A command's arguments, and a check that its output is that of `tag`."""
    rows = [{"id": i, "text": " ".join(one["tokens"])} for i, one in enumerate(random_rows(90))]
    files = [write_rows(tmp_path / f"{start}.jsonl", rows[start : start + 30]) for start in (60, 0, 30)]
    output = tmp_path / "tagged.jsonl"

    def check():
        texts = output.read_text(), run("tag", folder, *files).out
        got, expected = ([(row["id"], row["tags"]) for row in map(json.loads, text.splitlines())] for text in texts)
        assert got == expected
        assert not list(tmp_path.glob("*.parts"))

    return list(map(str, ["bulk", folder, *files, "-o", output, "--part-size", 300])), check


def test_two_processes_keep_the_order(job):
    arguments, check = job
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local_addr", "127.0.0.1"]
    subprocess.run([*launch, "--nproc_per_node", "2", "-m", "neighbor_tagger", *arguments], check=True)
    check()


def test_a_killed_job_resumes_unless_it_has_changed(job, run, tmp_path):
    arguments, check = job
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == 9
    assert not (tmp_path / "tagged.jsonl").exists()
    assert "its options changed" in run(*arguments, "--decode", "dp", status=1).err
    first = next(line for line in run(*arguments).err.splitlines() if line.startswith("Tagged up to input"))
    assert int(first.split()[-1].rstrip(".")) > 30
    check()


def test_a_bad_row_costs_no_finished_work(job, run):
    arguments, check = job
    last = Path(arguments[4])
    good = last.read_text()
    last.write_text(good + "{broken\n")
    assert "line 31" in run(*arguments, status=1).err
    last.write_text(good.replace("Ada", "Chopin"))
    assert 0 < run(*arguments).err.count("Tagged up to") < 6
    check()


def test_nothing_of_the_users_is_replaced(job, run, tmp_path):
    arguments, _ = job
    assert "would replace the input" in run(*arguments, "-o", arguments[2], status=1).err
    (tmp_path / "tagged.jsonl.parts").mkdir()
    (tmp_path / "tagged.jsonl.parts" / "notes.txt").write_text("mine")
    assert "in the way" in run(*arguments, status=1).err
