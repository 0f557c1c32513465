"""What people tag with today: a token classifier in transformers' pipeline, in torch, and in ONNX Runtime."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnxruntime
import torch
from classifier import Classifier, sorted_batches
from onnxruntime.quantization import quantize_dynamic
from transformers import pipeline

Tag = Callable[..., Any]  # takes texts and a batch `size`
WINDOW, STRIDE = 128, 32


def stock_pipeline(peer: Classifier) -> Tag:
    peer.tokenizer.model_max_length = WINDOW
    stock = pipeline("ner", model=peer.model, tokenizer=peer.tokenizer, aggregation_strategy="simple", stride=STRIDE)
    return lambda texts, size: stock(list(texts), batch_size=size)


def sorted_run(peer: Classifier, workers: int = 1) -> Tag:
    """Each piece's best tag, from batches of like length. It makes no words or spans, which flatters it."""

    def tag(texts: Sequence[str], size: int) -> list[Any]:
        options = {"max_length": WINDOW, "stride": STRIDE, "truncation": True, "return_overflowing_tokens": True}
        rows = peer.tokenizer(list(texts), **options)["input_ids"]

        @torch.no_grad()
        def run(batch: list[int]) -> Any:
            padded = peer.tokenizer.pad({"input_ids": [rows[i] for i in batch]}, return_tensors="pt")
            return peer.model(**padded.to(peer.model.device)).logits.argmax(-1).cpu()

        batches = sorted_batches(list(map(len, rows)), size)
        if workers == 1:
            return list(map(run, batches))
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(run, batches))

    return tag


class _Session:
    """Stands in for the torch model."""

    device = "cpu"

    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options)

    def __call__(self, input_ids: Any, attention_mask: Any, **_: Any) -> Any:
        [logits] = self.session.run(None, {"ids": input_ids.numpy(), "mask": attention_mask.numpy()})
        return SimpleNamespace(logits=torch.from_numpy(logits))


def in_onnx(encoder: str, folder: Path, int8: bool, threads: int) -> Classifier:
    """Int8 is ONNX Runtime's own `quantize_dynamic`, as it comes."""
    peer, exact, rounded = Classifier(encoder), folder / "classifier.onnx", folder / "classifier-int8.onnx"
    if not rounded.exists():
        peer.model.set_attn_implementation("eager")
        ids, axes = torch.ones(2, 5, dtype=torch.int64), {"ids": [0, 1], "mask": [0, 1]}
        with warnings.catch_warnings(action="ignore"):
            inputs = ids, ids.tril(3)
            torch.onnx.export(peer.model, inputs, exact, input_names=list(axes), dynamic_axes=axes, dynamo=False)
        quantize_dynamic(exact, rounded)
    peer.model = _Session(rounded if int8 else exact, threads)
    return peer
