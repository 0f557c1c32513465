"""Every table and plot of docs/benchmarks.md."""

import argparse
import logging
import platform
from pathlib import Path

import correcting
import inducing
import paper
import scale
import serving
import speed
import tagging
import teaching
import torch
from data import Bench


def main() -> None:
    modules = (teaching, correcting, tagging, paper, speed, scale, serving, inducing)
    parts = {part.__name__: part for module in modules for part in module.PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"), help="keeps finished measurements")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    logging.getLogger("neighbor_tagger").setLevel(logging.ERROR)
    print(f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads")
    for name in arguments.only:
        print(f"\n## {name}\n", flush=True)
        parts[name](Bench(arguments.data, arguments.output))


if __name__ == "__main__":
    main()
