"""What runs the encoder: torch as it is, torch in bfloat16, or ONNX Runtime. A faster one must pass a check first."""

import copy
import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .batching_neighbor_tagger import like_lengths
from .configuration_neighbor_tagger import NeighborTaggerConfig
from .encoders_neighbor_tagger import layer_states
from .onnx_neighbor_tagger import OnnxEncoder, export_graph

logger = logging.getLogger("neighbor_tagger")

# Batches of piece ids, each with its mask → for each batch, the output of each chosen layer
Run = Callable[[Sequence[tuple[Tensor, Tensor]]], Iterable[Sequence[Tensor]]]

CHECKED_EXAMPLES = 12
LEAST_AGREEMENT = 0.9  # the mean cosine of a word's vector with its exact one
_TRAINING_PIECES = 3072  # see like_lengths; with gradients, a pass over the weights costs three times as much


def torch_run(encoder: nn.Module, layers: Sequence[int]) -> Run:
    return lambda batches: (layer_states(encoder, layers, *batch) for batch in batches)


def training_run(encoder: nn.Module, layers: Sequence[int]) -> Run:
    """As `torch_run`. Most of a shuffled batch is padding, so a CPU takes it in parts of like length."""

    def states(ids: Tensor, mask: Tensor) -> Sequence[Tensor]:
        lengths = mask.sum(dim=1).tolist()
        parts = list(like_lengths(lengths, len(lengths), _TRAINING_PIECES))
        outputs = [layer_states(encoder, layers, *(x[part, : lengths[part[0]]] for x in (ids, mask))) for part in parts]
        back = torch.tensor([row for part in parts for row in part]).argsort()
        return [
            torch.cat([nn.functional.pad(part, (0, 0, 0, ids.shape[1] - part.shape[1])) for part in layer])[back]
            for layer in zip(*outputs, strict=True)
        ]

    if next(encoder.parameters()).is_cpu:
        return lambda batches: (states(*batch) for batch in batches)
    return torch_run(encoder, layers)


class Backend:
    """Runs `encoder` as `config.backend` says, for as long as its weights stay as they are.

    Attributes:
        name: The back end that runs: the one asked for, or "torch" if that failed its check.
        graph: The ONNX graph, which is saved with the model.
        agreement: What the check measured, once it has run.
    """

    def __init__(self, config: NeighborTaggerConfig, encoder: nn.Module, graph: bytes | None) -> None:
        self.name, self.graph = config.backend, graph
        self.agreement: float | None = 1.0 if self.name == "torch" else None
        self.run: Run | None = None
        if self.name == "bf16":
            self.run = torch_run(_copy(encoder, dtype=torch.bfloat16), config.layers)
        elif self.name != "torch":
            self.graph = graph or export_graph(
                _copy(encoder, device="cpu", dtype=torch.float32), config.layers, quantise=self.name == "int8"
            )
            self.run = OnnxEncoder(self.graph, encoder.get_input_embeddings())  # type: ignore[operator]

    def judge(self, vectors: Tensor, exact: Tensor) -> None:
        """Give way to torch unless `vectors`, computed on this machine, agree with the `exact` ones."""
        self.agreement = float(nn.functional.cosine_similarity(vectors, exact).nan_to_num().mean())
        if self.agreement < LEAST_AGREEMENT:
            logger.warning(
                "On this machine the %s back end gives vectors whose cosine with the exact ones is only %.2f, "
                "so the exact encoder runs instead. Set backend to torch to keep it that way.",
                *(self.name, self.agreement),
            )
            self.name, self.run = "torch", None


def _copy(encoder: nn.Module, **kind: Any) -> nn.Module:
    """A copy whose parameters are of this kind, and shared if they are so already. Buffers keep their precision."""
    known: dict[int, Any] = {id(p): nn.Parameter(p.detach().to(**kind), False) for p in encoder.parameters()}
    return copy.deepcopy(encoder, known).to(kind.get("device")).eval()


class BackendSlot:
    """A model's current back end, and the graph that was loaded with it. Copies of the model make their own."""

    def __init__(self, graphs: dict[str, bytes] | None = None) -> None:
        self.graphs = graphs or {}
        self.current: Backend
        self._made_for: tuple[str, torch.device] | None = None

    def __reduce__(self) -> tuple[type["BackendSlot"], tuple[dict[str, bytes]]]:
        return BackendSlot, (self.graphs,)

    def get(self, config: NeighborTaggerConfig, encoder: nn.Module, weights: str) -> Backend:
        """The back end for the encoder whose checksum is `weights`."""
        key, device = f"{config.backend} {config.layers} {weights}", next(encoder.parameters()).device
        if self._made_for != (key, device):
            with torch.inference_mode(False), torch.no_grad():
                self.current = Backend(config, encoder, self.graphs.get(key))
            self._made_for, self.graphs = (key, device), {key: self.current.graph} if self.current.graph else {}
        return self.current
