"""Matrix products on the faster of torch's two CPU libraries, and the largest of their values.

torch sends float32 products to MKL. On processors with AVX-512, oneDNN computes the same values up to twice as fast.
"""

from typing import Any

import torch
from torch import Tensor, nn

_HAS_FASTER_KERNELS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_SMALL_PRODUCT = 1 << 22  # multiplications below which choosing a oneDNN kernel costs more than it saves
_SCORES_AT_ONCE = 4_000_000
_BLOCK = 32  # see top_columns


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    """`_product` of two matrices, with gradients, which are two more such products."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (by_x, by_weight, by_bias) = context.saved_tensors, context.needs_input_grad
        return (
            linear(gradient, weight.T) if by_x else None,
            linear(gradient.T, x.T) if by_weight else None,
            gradient.sum(0) if by_bias else None,
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b, as `torch.nn.functional.linear` gives it."""
    if (
        _HAS_FASTER_KERNELS
        and not torch.jit.is_tracing()
        and x.is_cpu
        and x.dim() > 1
        and x.dtype == weight.dtype == torch.float32
        and x.numel() * len(weight) >= _SMALL_PRODUCT
        and torch.backends.mkldnn.enabled
        and not torch.is_autocast_enabled("cpu")
    ):
        if torch.is_grad_enabled():
            return _Product.apply(x.flatten(0, -2), weight, bias).unflatten(0, x.shape[:-1])
        return _product(x, weight, bias)
    return nn.functional.linear(x, weight, bias)


class FastLinear(nn.Linear):
    """`nn.Linear` through `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def use_fast_linear(module: nn.Module) -> None:
    """Switch every plain linear layer of `module` to `FastLinear`. The weights stay as they are."""
    for layer in module.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = FastLinear


def nearest_rows(queries: Tensor, stored: Tensor, count: int) -> Tensor:
    """For each query, the `count` rows of `stored` with the largest dot product."""
    rows = max(64, _SCORES_AT_ONCE * (1 if stored.is_cpu else 50) // len(stored))
    return torch.cat([top_columns(linear(part, stored), min(count, len(stored))) for part in queries.split(rows)])


def top_columns(scores: Tensor, count: int) -> Tensor:
    """The columns that `topk` gives, several times faster: the best `count` lie in the `count` best blocks."""
    blocks = scores.shape[1] // _BLOCK
    if blocks <= 4 * count:
        return scores.topk(count).indices
    best = scores[:, : blocks * _BLOCK].unflatten(1, (_BLOCK, blocks)).amax(1).topk(count).indices
    rest = torch.arange(blocks * _BLOCK, scores.shape[1], device=scores.device).expand(len(scores), -1)
    columns = torch.cat(
        [(best[:, :, None] + torch.arange(_BLOCK, device=scores.device) * blocks).flatten(1), rest], dim=1
    )
    return columns.gather(1, scores.gather(1, columns).topk(count).indices)
