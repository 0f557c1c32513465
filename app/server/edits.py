"""Edits that can be undone, and looking through the memory."""

import secrets
from collections.abc import Sequence
from itertools import islice
from typing import Any

from fastapi import HTTPException

from ...examples_neighbor_tagger import Example
from ...modeling_neighbor_tagger import BertForNeighborTokenCopy
from ...rows_neighbor_tagger import RowOptions, examples_from_rows, rows_of

UNDOABLE_EDITS = 100

States = dict[str, Example | None]  # by id; None where the memory has no such example


def _states(model: BertForNeighborTokenCopy, ids: Sequence[str]) -> States:
    return {id: model._snapshot.memory.get(id) for id in ids}


class History:
    """The latest edits, each as the examples before and after it. It lasts as long as the server."""

    def __init__(self) -> None:
        self._edits: dict[str, tuple[States, States]] = {}

    def _record(self, model: BertForNeighborTokenCopy, before: States) -> str:
        name = secrets.token_hex(8)
        self._edits[name] = before, _states(model, list(before))
        if len(self._edits) > UNDOABLE_EDITS:
            del self._edits[next(iter(self._edits))]
        return name

    def add(self, model: BertForNeighborTokenCopy, rows: list[Any], checked_labels: list[str] | None) -> dict[str, Any]:
        examples = examples_from_rows(rows_of(rows), RowOptions(), model.plain)
        before = _states(model, [example.id for example in examples])
        ids = model.add_examples(examples, checked_labels=checked_labels, progress=False)
        return {"ids": ids, "edit": self._record(model, before)}

    def remove(self, model: BertForNeighborTokenCopy, id: str) -> dict[str, Any]:
        before = _states(model, [id])
        if before[id] is None:
            raise HTTPException(404, "The memory has no example with that id.")
        return {"ids": model.remove_examples(id), "edit": self._record(model, before)}

    def undo(self, model: BertForNeighborTokenCopy, name: str) -> dict[str, Any]:
        if name not in self._edits:
            raise HTTPException(404, f"Only the last {UNDOABLE_EDITS} edits since the server started can be undone.")
        before, after = self._edits[name]
        if _states(model, list(after)) != after:
            raise HTTPException(409, "These examples have changed since that edit, and undoing it would lose that.")
        model.remove_examples([id for id, example in after.items() if example is not None])
        model.add_examples([e for e in before.values() if e is not None], case_sensitive=True, progress=False)
        return {"ids": list(before)}


def find_examples(model: BertForNeighborTokenCopy, search: str, label: str, offset: int, limit: int) -> dict[str, Any]:
    """A page of the examples that have `label`, and `search` in their text or source or as their id."""
    examples, total, wanted = model._snapshot.memory.examples(), model.num_examples, search.strip().casefold()
    if wanted or label:
        found = [
            e
            for e in examples
            if (not label or label in e.labels)
            and (wanted in e.text.casefold() or wanted in (e.source or "").casefold() or wanted == e.id)
        ]
        examples, total = iter(found), len(found)
    page = islice(examples, offset, offset + limit)
    return {"total": total, "examples": [{**example.to_dict(), "offsets": example.offsets} for example in page]}
