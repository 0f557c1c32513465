"""Packaging. The repository root is the package `neighbor_tagger`."""

import re
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
PACKAGES = ["app", "app.server", "contrastive", "formats", "retrieval", "training"]
EXTRAS = {
    "parquet": ["pyarrow"],
    "induce": ["numba", "scipy", "threadpoolctl"],
    "onnx": ["onnx", "onnxruntime"],
    "serve": ["fastapi", "uvicorn"],
    "train": ["accelerate", "datasets", "evaluate", "transformers>=5"],
    "benchmarks": ["matplotlib"],
}
TOOLS = ["build", "hypothesis", "httpx", "mypy", "playwright", "pytest", "ruff", "seqeval"]


class BuildWithoutSetup(build_py):
    """Keeps this file out of the package that it stands in."""

    def find_package_modules(self, package: str, package_dir: str) -> list[tuple[str, str, str]]:
        return [module for module in super().find_package_modules(package, package_dir) if module[1] != "setup"]


setup(
    name="neighbor-tagger",
    version=re.findall(r'__version__ = "(.+)"', (ROOT / "__init__.py").read_text(encoding="utf-8"))[0],
    description="Tag text by copying tags from similar labelled examples",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    package_dir={"neighbor_tagger": "."},
    packages=["neighbor_tagger", *(f"neighbor_tagger.{name}" for name in PACKAGES)],
    package_data={"neighbor_tagger": ["py.typed", "examples/*"], "neighbor_tagger.app.server": ["page/*"]},
    install_requires=[
        "faiss-cpu",
        "filelock>=3.15",
        "huggingface_hub",
        "numpy",
        "regex",
        "rich",
        "safetensors",
        "tokenizers",
        "torch>=2.4",
        "tqdm",
        "transformers>=4.51.3",
    ],
    extras_require={**EXTRAS, "dev": sorted({*TOOLS, *(name for names in EXTRAS.values() for name in names)})},
    entry_points={"console_scripts": ["neighbor-tagger = neighbor_tagger.app.cli:main"]},
    cmdclass={"build_py": BuildWithoutSetup},
)
