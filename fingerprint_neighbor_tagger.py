"""Noticing that weights have changed, so that stored vectors are never stale."""

import hashlib
from collections.abc import Mapping

import torch
from torch import Tensor, nn

_BLOCK = 64  # eight-byte values per partial sum
_SAMPLED = 8  # values per tensor in a glance


def checksum(tensors: Mapping[str, Tensor]) -> str:
    """A digest of every value, the same on any device. Hashing integer sums of short blocks runs at memory speed."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        raw = tensor.detach().reshape(-1).view(torch.uint8)
        if raw.storage_offset() % 8:
            raw = raw.clone()
        whole = len(raw) // (8 * _BLOCK) * (8 * _BLOCK)
        digest.update(raw[:whole].view(torch.int64).view(-1, _BLOCK).sum(1).cpu().numpy().data)
        digest.update(raw[whole:].cpu().numpy().data)
    return digest.hexdigest()[:16]


class WeightWatch:
    """Keeps a module's checksum, and computes it again when a glance at the weights shows a change.

    A glance reads each tensor's address, torch's count of writes to it, and a few of its values. The values catch
    writes through `.data`, which torch does not count.
    """

    def __init__(self) -> None:
        self._glance: object = None
        self._checksum = ""

    def checksum(self, module: nn.Module, *, thorough: bool) -> str:
        tensors = [tensor.detach() for tensor in (*module.parameters(), *module.buffers())]
        flat = (tensor.reshape(-1) for tensor in tensors if tensor.is_floating_point())
        samples = torch.cat([values[:: len(values) // _SAMPLED + 1] for values in flat])
        glance = (
            [(tensor.data_ptr(), tensor.dtype, 0 if tensor.is_inference() else tensor._version) for tensor in tensors],
            samples.float().cpu().numpy().tobytes(),
        )
        if thorough or glance != self._glance:
            self._checksum, self._glance = checksum(module.state_dict()), glance
        return self._checksum
