"""The public data sets, in the layout that docs/benchmarks.md describes, and what the benchmarks share."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import torch

from neighbor_tagger import BertForNeighborTokenCopy, Example, evaluate, read_examples

DOMAINS = ("ai", "music", "politics")
DEFAULT_ENCODER = "dslim/bert-base-NER"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Value = TypeVar("Value")


class Bench:
    """A run's data folder, and its folder of finished measurements, from which a stopped run resumes."""

    def __init__(self, data: Path, output: Path) -> None:
        self.data, self.output = data, output
        output.mkdir(parents=True, exist_ok=True)

    def read(self, name: str, **options: Any) -> list[Example]:
        return read_examples(self.data / name, **options)

    def once(self, name: str, measure: Callable[[], Any]) -> Any:
        """The saved result of `measure`, or a new one."""
        path = self.output / f"{name.replace('/', '-')}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())

    def kept(self, name: str, build: Callable[[], BertForNeighborTokenCopy]) -> BertForNeighborTokenCopy:
        """The model saved under `name`, or a new one."""
        if not (self.output / name / "manifest.json").exists():
            build().save_pretrained(self.output / name)
        return BertForNeighborTokenCopy.from_pretrained(self.output / name)

    def conll_model(self, backend: str = "torch") -> BertForNeighborTokenCopy:
        """The default encoder with CoNLL-2003 train as memory, not adapted."""
        name = "conll-model" if backend == "torch" else f"conll-{backend}"
        return self.kept(name, lambda: teach(self.read("conll2003/train.txt"), adapt=False, backend=backend))


def teach(
    examples: Iterable[Example], encoder: str = DEFAULT_ENCODER, adapt: bool = True, **settings: Any
) -> BertForNeighborTokenCopy:
    model = BertForNeighborTokenCopy.from_encoder(encoder, device=DEVICE, **settings)
    model.add_examples(examples, adapt=adapt)
    return model


def f1(model: BertForNeighborTokenCopy, examples: Sequence[Example], **options: Any) -> float:
    return 100 * evaluate(model, examples, **options).overall.f1


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


@contextmanager
def plot(bench: Bench, name: str, panels: int = 1) -> Iterator[Any]:
    """Axes to draw on, side by side. They are saved as `name`.png, with a grid and a legend."""
    figure, [row] = plt.subplots(1, panels, figsize=(4 + 2.6 * panels, 3.8), layout="constrained", squeeze=False)
    yield row
    for axes in row:
        axes.grid(alpha=0.3)
    row[0].legend(fontsize="small")
    figure.savefig(bench.output / f"{name}.png", dpi=110)


def print_table(columns: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, row by row as each is measured."""
    print("|", " | ".join(map(str, columns)), "|\n|---" + "|--:" * (len(columns) - 1) + "|", flush=True)
    for row in rows:
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
    print()
