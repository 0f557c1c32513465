"""How vectors are stored. Unit vectors become integers, whose even steps round far less than float16's do."""

import torch
from torch import Tensor, nn


def pack(vectors: Tensor, unit_length: bool) -> Tensor:
    """Unit vectors as 16-bit integers, and others as they are."""
    return (vectors * 32767).round().to(torch.int16) if unit_length else vectors.clone()


def compacted(packed: Tensor) -> Tensor:
    """Unit vectors in one byte a value. Their length is known, so each row may fill the whole range."""
    rows = packed.float()
    return (rows * (127 / rows.abs().amax(dim=1, keepdim=True).clamp(min=1))).round().to(torch.int8)


def unpack(stored: Tensor) -> Tensor:
    if stored.is_floating_point():
        return stored
    rows = stored.float()
    return nn.functional.normalize(rows, out=rows)
