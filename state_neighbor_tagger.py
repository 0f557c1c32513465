"""What a model holds besides its weights: the current memory, with all that is derived from it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import torch

from .index_neighbor_tagger import Index
from .inputs_neighbor_tagger import InputSplitter
from .memory_neighbor_tagger import Memory
from .search_neighbor_tagger import Search

Item = TypeVar("Item")


class Snapshot:
    """One state of the memory. An edit replaces the snapshot in one assignment; the rest is built on first use."""

    def __init__(self, memory: Memory, exact_up_to: int = 0, device: torch.device | str = "cpu") -> None:
        self.memory, self.exact_up_to, self.device = memory, exact_up_to, torch.device(device)

    def __deepcopy__(self, _: object) -> "Snapshot":
        return self  # it never changes, so copies of a model share it

    def __reduce__(self) -> tuple[type["Snapshot"], tuple[Memory, int, torch.device]]:
        return Snapshot, (self.memory, self.exact_up_to, self.device)

    @cached_property
    def index(self) -> Index:
        if not self.memory:
            raise ValueError(
                "The memory is empty, so there is nothing to copy tags from. "
                "Add examples with `neighbor-tagger add` or model.add_examples(...)."
            )
        return Index(self.memory, self.exact_up_to, self.device)

    @cached_property
    def search(self) -> Search:
        return Search(self.index)

    @cached_property
    def splitter(self) -> InputSplitter:
        return InputSplitter(self.memory)


class EditLock:
    """A re-entrant lock that lets its model be copied or pickled."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type["EditLock"], tuple[()]]:
        return EditLock, ()


def batched_by_size(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive lists of `items`, each ending once its sizes add up to `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
