"""`neighbor-tagger bulk`: many files into one output, in as many processes as Accelerate starts.

The inputs fall into numbered parts, which the processes take in turn. Each finished part is a file named by its inputs,
so a job that is run again does only the others.
"""

import json
import logging
import shutil
from argparse import Namespace
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..formats.files import STANDARD_INPUT
from ..formats.writing import RESULT_WRITERS, open_output
from ..values_neighbor_tagger import check_number, optional_module
from .loading import open_model
from .tag_command import check_files, input_texts, tag_options

logger = logging.getLogger("neighbor_tagger")

_LONGEST_WAIT = timedelta(days=7)  # for the slowest process
_JOB = "job.json"


def _job(arguments: Namespace, model: Any) -> str:
    """All that the parts depend on, besides their inputs."""
    options = {
        name: value for name, value in vars(arguments).items() if name not in ("model", "files", "output", "device")
    }
    return json.dumps(
        {
            "options": options,
            "model": [model.config.saved_as, model._fingerprint(), [s.files for s in model._snapshot.memory.shards]],
        }
    )


def _claim(folder: Path, job: str) -> None:
    """Start `job` in `folder`, unless it holds the parts of another."""
    folder.mkdir(exist_ok=True)
    if (folder / _JOB).exists():
        earlier = json.loads((folder / _JOB).read_text(encoding="utf-8"))
        if changed := [name for name, value in json.loads(job).items() if earlier.get(name) != value]:
            raise ValueError(
                f"{folder} holds part of a job, and its {' and '.join(changed)} changed since. "
                "Delete that folder to start again."
            )
    elif any(folder.glob("[!.]*")):
        raise FileExistsError(f"{folder} is in the way: the parts of the output go there.")


def run_bulk(arguments: Namespace) -> None:
    output = Path(arguments.output)
    if STANDARD_INPUT in arguments.files or output.is_dir() or not output.parent.is_dir():
        raise ValueError("bulk reads files, not standard input, and --output is a file in a folder that exists.")
    check_number("--part-size", arguments.part_size, 1, whole=True)
    check_files(arguments.files, arguments.output)
    format = arguments.format or ("conll" if output.suffix.lower() == ".conll" else "jsonl")
    if output.suffix.lower() in (".csv", ".html") or (format == "conll" and tag_options(arguments)["explain"]):
        raise ValueError("bulk writes JSON Lines or, without evidence, columns. For other formats use tag.")

    import torch

    from ..memory_neighbor_tagger import digest
    from ..state_neighbor_tagger import batched_by_size

    on_cpu = arguments.device == "cpu" or not torch.cuda.is_available()
    state = optional_module("accelerate", "train").PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT)
    if not on_cpu and state.num_processes > 1:
        arguments.device = str(state.device)
    model, options = open_model(arguments), tag_options(arguments)
    model.tag([], **options)
    folder, job = output.with_name(output.name + ".parts"), _job(arguments, model)
    with state.main_process_first():
        _claim(folder, job)
        if state.is_main_process:
            with open_output(folder / _JOB) as file:
                file.write(job)

    parts, rows = [], 0
    batches = batched_by_size(input_texts(arguments, arguments.files), lambda text: text.size, arguments.part_size)
    for number, batch in enumerate(batches):
        parts.append(folder / f"{number:08}-{digest(repr(batch).encode())}")
        rows += len(batch)
        if number % state.num_processes == state.process_index and not parts[-1].exists():
            results = model.tag([text.item for text in batch], **options)
            with open_output(parts[-1]) as file:
                RESULT_WRITERS[format](zip((text.fields for text in batch), results, strict=True), file)
            logger.info("Tagged up to input %s.", f"{rows:,}")
    state.wait_for_everyone()
    if state.is_main_process:
        with open_output(output) as file:
            for part in parts:
                with part.open("rb") as source:
                    shutil.copyfileobj(source, file.buffer)
        for part in folder.glob("[0-9]*"):  # the job's file goes last, or the folder would seem someone else's
            part.unlink()
        shutil.rmtree(folder)
        logger.info("Wrote %s results to %s.", f"{rows:,}", output)
    state.destroy_process_group()
