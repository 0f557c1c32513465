"""Matrix products on the faster of torch's two CPU libraries.

torch sends float32 products to MKL. On processors with AVX-512, oneDNN computes the same values up to twice as fast.
"""

import torch
from torch import Tensor, nn

_HAS_FASTER_KERNELS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_SMALL_PRODUCT = 1 << 22  # multiplications below which choosing a oneDNN kernel costs more than it saves


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b, as `torch.nn.functional.linear` gives it."""
    if (
        _HAS_FASTER_KERNELS
        and not torch.is_grad_enabled()
        and x.is_cpu
        and x.dtype == weight.dtype == torch.float32
        and x.numel() * len(weight) >= _SMALL_PRODUCT
        and torch.backends.mkldnn.enabled
        and not torch.is_autocast_enabled("cpu")
    ):
        return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")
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
