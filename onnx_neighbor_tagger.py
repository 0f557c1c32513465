"""The encoder as an ONNX graph, in float32 or int8, and running it in ONNX Runtime."""

import io
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .encoders_neighbor_tagger import layer_states
from .values_neighbor_tagger import optional_module

_OPSET = 20
# Without VNNI, x86 adds two products of a byte and a weight in 16 bits. Seven-bit weights cannot overflow that.
_WEIGHT_STEPS = 63
_SLOWER_FUSIONS = ["BiasGeluFusion"]  # than the steps that they replace
_LARGEST_GRAPH = 2**31  # bytes; the limit of protobuf


class _Layers(nn.Module):
    def __init__(self, encoder: nn.Module, layers: Sequence[int]) -> None:
        super().__init__()
        self.encoder, self.layers = encoder, layers

    def forward(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        return tuple(layer_states(self.encoder, self.layers, embeddings, mask))


def export_graph(encoder: Any, layers: Sequence[int], quantise: bool) -> bytes:
    """A graph from the pieces' embeddings and mask to the output of each of `layers`. `encoder` is changed."""
    onnx, table = optional_module("onnx", "onnx"), encoder.get_input_embeddings().weight
    if sum(4 * weights.numel() for weights in encoder.parameters() if weights is not table) >= _LARGEST_GRAPH:
        raise ValueError("This encoder is over 2 GB, the limit of an ONNX graph. Use the backend torch or bf16.")
    encoder.config._attn_implementation = "eager"
    sample = torch.zeros(2, 5, table.shape[1]), torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.autocast("cpu", enabled=False):
        torch.onnx.export(
            _Layers(encoder, layers).eval(),
            sample,
            file,
            input_names=["embeddings", "mask"],
            dynamic_axes={"embeddings": [0, 1], "mask": [0, 1]},
            opset_version=_OPSET,
            dynamo=False,
        )
    return _quantised(onnx, onnx.load_from_string(file.getvalue())) if quantise else file.getvalue()


def _quantised(onnx: Any, model: Any) -> bytes:
    """Every product x W becomes m · (round(127 x / m) round(W / s)) · s / 127.

    m is the largest size in each row of x, so no piece changes another's result. s has one value per column of W.
    """
    graph, node = model.graph, onnx.helper.make_node
    stored = {tensor.name: tensor for tensor in graph.initializer}
    constants = {"q.step": np.array(1 / 127, np.float32), "q.zero": np.array(128, np.uint8), "q.row": np.array([-1])}
    nodes, rounded = [], set()
    for old in graph.node:
        if old.op_type != "MatMul" or old.input[1] not in stored:
            nodes.append(old)
            continue
        (x, w), [y] = old.input, old.output
        if x not in rounded:
            rounded.add(x)
            nodes += [
                node("Abs", [x], [f"{x}.size"]),
                node("ReduceMax", [f"{x}.size", "q.row"], [f"{x}.m"]),
                # As a matrix, since QuantizeLinear takes a step for each index of one axis.
                node("Flatten", [x], [f"{x}.rows"], axis=-1),
                node("Reshape", [f"{x}.m", "q.row"], [f"{x}.ms"]),
                node("Mul", [f"{x}.ms", "q.step"], [f"{x}.steps"]),
                node("Shape", [f"{x}.ms"], [f"{x}.count"]),
                node("Expand", ["q.zero", f"{x}.count"], [f"{x}.zeros"]),
                node("QuantizeLinear", [f"{x}.rows", f"{x}.steps", f"{x}.zeros"], [f"{x}.flat"], axis=0),
                node("Shape", [x], [f"{x}.shape"]),
                node("Reshape", [f"{x}.flat", f"{x}.shape"], [f"{x}.q"]),
            ]
        weights = onnx.numpy_helper.to_array(stored[w])
        steps = constants[f"{w}.s"] = np.maximum(np.abs(weights).max(axis=0), np.float32(1e-12)) / _WEIGHT_STEPS
        constants[f"{w}.q"] = (weights / steps).round().astype(np.int8)
        inputs = [f"{x}.q", f"{w}.q", "q.step", f"{w}.s", "q.zero"]
        nodes += [
            node("MatMulIntegerToFloat", inputs, [f"{y}.unit"], domain="com.microsoft"),
            node("Mul", [f"{y}.unit", f"{x}.m"], [y]),
        ]
    used = {name for one in nodes for name in one.input}
    kept = [tensor for name, tensor in stored.items() if name in used]
    added = [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, [*kept, *added]),
        opset_imports=[*model.opset_import, onnx.helper.make_opsetid("com.microsoft", 1)],
        ir_version=model.ir_version,
    ).SerializeToString()


class OnnxEncoder:
    """Runs a graph of `export_graph` on the CPU, with as many threads as torch has."""

    def __init__(self, graph: bytes, embeddings: nn.Module) -> None:
        self._runtime = optional_module("onnxruntime", "onnx")
        self._runtime.disable_telemetry_events()
        self._graph, self._embeddings = graph, embeddings
        self._sessions: dict[int, Any] = {}

    def _session(self, threads: int) -> Any:
        if threads not in self._sessions:
            options = self._runtime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = threads, 3
            options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores next
            self._sessions[threads] = self._runtime.InferenceSession(
                self._graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        return self._sessions[threads]

    def __call__(self, batches: Sequence[tuple[Tensor, Tensor]]) -> list[Sequence[Tensor]]:
        """A batch for each thread is a third faster than all threads on each batch, if there are enough."""
        feeds = [
            {"embeddings": self._embeddings(ids).float().cpu().numpy(), "mask": mask.cpu().numpy()}
            for ids, mask in batches
        ]
        threads = torch.get_num_threads()
        if len(feeds) < 2 * threads:
            outputs = [self._session(threads).run(None, feed) for feed in feeds]
        else:
            with ThreadPoolExecutor(threads) as pool:
                outputs = list(pool.map(self._session(1).run, [None] * len(feeds), feeds))
        return [[torch.from_numpy(states) for states in layers] for layers in outputs]
