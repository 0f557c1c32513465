"""JSON rows, among them the exports of Label Studio, doccano and Prodigy. Only finished annotations become rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..rows_neighbor_tagger import WORD_KEYS, Row
from ..values_neighbor_tagger import brief, lower_keys
from .options import Reading

_UNANNOTATED = "not annotated"
_UNMARKED = "with nothing marked, which may be unfinished (--keep-unmarked takes them as all O)"


def json_rows(values: Iterable[tuple[Any, str, str]], reading: Reading) -> Iterator[Row]:
    """`values` gives each JSON value with its place and source."""
    rows = [Row(_fields(value, place), place, source) for value, place, source in values]
    is_minimal = any("annotation_id" in row.fields for row in rows)  # Label Studio's JSON-MIN: a row per annotation
    by_task = defaultdict(list)
    for row in rows:
        fields = row.fields
        if isinstance(fields.get("data"), dict):
            yield from _task(row, reading)
        elif is_minimal:
            by_task[str(fields.get("id", row.place))].append(row)
        elif fields.get("answer") in ("reject", "ignore"):
            reading.left["rejected or skipped"] += 1
        elif _is_unmarked(row) and not reading.options.keep_unmarked:
            reading.left[_UNMARKED] += 1
        elif isinstance(fields.get("text"), str) and not fields["text"].strip() and fields.get("spans") == []:
            reading.left["with no text"] += 1
        else:
            yield row
    for same in by_task.values():
        yield from _minimal_task(same, reading)


def _fields(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict):
        return {"text": value[0], "spans": value[1].get("entities")}  # spaCy's training pairs
    if not isinstance(value, dict):
        raise ValueError(f"{place}: an example is a JSON object, not {brief(value)}.")
    fields = lower_keys(value)
    if isinstance(fields.get("data"), str):  # older doccano
        fields.setdefault("text", fields["data"])
    return fields


def _is_unmarked(row: Row) -> bool:
    """doccano exports a text that nobody opened just as one in which nothing was found."""
    fields = row.fields
    marks = [fields[key] for key in ("label", "labels", "entities") if key in fields]
    return bool(marks) and not any(marks) and not any(key in fields for key in ("spans", *WORD_KEYS))


def _objects(value: Any, name: str, row: Row) -> list[dict[str, Any]]:
    if not isinstance(value or [], list) or not all(isinstance(item, dict) for item in value or []):
        raise ValueError(f"{row.place}: {name!r} must be a list of objects, not {brief(value)}.")
    return [lower_keys(item) for item in value or []]


def _task(row: Row, reading: Reading) -> Iterator[Row]:
    """A Label Studio task. Its predictions and drafts are never read."""
    annotations = _objects(row.fields.get("annotations", row.fields.get("completions")), "annotations", row)
    done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped")) and "result" in a]
    if not done:
        reading.left["skipped" if annotations else _UNANNOTATED] += 1
        return
    done = [annotation for annotation in done if annotation.get("ground_truth")] or done
    results = [_objects(annotation["result"], "result", row) for annotation in done]
    marks = [[result for result in own if result.get("type", "labels") == "labels"] for own in results]
    if all(results) and not any(marks) and not reading.options.keep_unmarked:
        reading.left["with answers of another type than Labels only (--keep-unmarked takes them as all O)"] += 1
        return
    for own, labels in zip(results, marks, strict=True):
        regions = [label.get("id") for label in labels]
        for result in own:  # a per-region answer repeats the id and offsets of its span
            if isinstance(value := result.get("value"), dict) and "start" in value and result.get("id") not in regions:
                raise ValueError(
                    f"{row.place}: spans of the type {brief(result.get('type'))} cannot be read. Use Labels."
                )
    texts = {key: value for key, value in lower_keys(row.fields["data"]).items() if isinstance(value, str)}
    targets = {str(result.get("to_name", "text")).lower() for own in marks for result in own}
    named = [key for key in (*targets, "text") if key in texts] or list(texts)
    if len(targets) > 1 or not named or (len(texts) > 1 and named[0] not in (*targets, "text")):
        raise ValueError(f"{row.place}: it is unclear which field of 'data' was annotated. Name that one 'text'.")
    spans = _choose([[result.get("value") for result in own] for own in marks], row, reading)
    yield Row({"text": texts[named[0]], "spans": spans}, row.place, row.source)


def _minimal_task(rows: Sequence[Row], reading: Reading) -> Iterator[Row]:
    def spans(row: Row) -> Any:
        lists = (value for value in row.fields.values() if isinstance(value, list) and value)
        return next((value for value in lists if isinstance(value[0], dict) and "labels" in value[0]), [])

    marked = [spans(row) for row in rows if spans(row)]
    if not any(row.fields.get("annotation_id") for row in rows):
        reading.left[_UNANNOTATED] += 1
    elif not marked and not reading.options.keep_unmarked:
        reading.left[_UNMARKED] += 1
    else:
        chosen = _choose([spans(row) for row in rows], rows[0], reading)
        yield Row({"text": rows[0].fields.get("text"), "spans": chosen}, rows[0].place, rows[0].source)


def _choose(annotations: list[list[Any]], row: Row, reading: Reading) -> list[Any]:
    """The spans of one text, from each of its annotations."""

    def key(spans: list[Any]) -> frozenset[str]:
        return frozenset(
            str([s.get(k) for k in ("start", "end", "labels")] if isinstance(s, dict) else s) for s in spans
        )

    votes = Counter(map(key, annotations)).most_common()
    choice = reading.options.annotation
    if len(votes) == 1 or choice in ("first", "last"):
        return annotations[-1 if choice == "last" else 0]
    if choice is None:
        raise ValueError(
            f"{row.place}: its {len(annotations)} annotations disagree. Settle them, or choose with "
            "--annotation first, last or majority (in Python: annotation=)."
        )
    if votes[0][1] == votes[1][1]:
        raise ValueError(
            f"{row.place}: its annotations have no majority. Settle them, or pass --annotation first or last."
        )
    return next(spans for spans in annotations if key(spans) == votes[0][0])
