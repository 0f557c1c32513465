"""What an edit does to a set of examples. Each function returns the changes and touches nothing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from .examples_neighbor_tagger import Example, Mark, cut_words
from .values_neighbor_tagger import brief, clean_label

if TYPE_CHECKING:  # reading a file uses this module, and must not wait for torch
    from .memory_neighbor_tagger import Memory

logger = logging.getLogger("neighbor_tagger")

KINDS = {True: "plain tags, one per word", False: "labelled spans"}  # by `Example.plain`
_MOST_REPORTED = 5


@dataclass(frozen=True)
class Addition:
    """The examples to store, and what the user should be told once they are: (log level, message)."""

    examples: list[Example]
    notes: list[tuple[int, str]] = field(default_factory=list)


def labels_of(examples: Iterable[Example]) -> set[str]:
    return {span.label for example in examples for span in example.spans}


def listed(names: Collection[str], most: int = 20) -> str:
    """Names as a message lists them."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(sorted(names)[:most]) + more if names else "no label"


def plan_addition(
    stored: "Memory", given: Sequence[Example], checked_labels: Iterable[str] | None, case_sensitive: bool
) -> Addition:
    """Settle the spelling, checked labels and duplicates of `given`, against what is `stored`."""
    notes: list[tuple[int, str]] = []
    _check_kinds(stored, given)
    known = set(stored.labels)
    if checked_labels is not None:
        names = [checked_labels] if isinstance(checked_labels, str) else checked_labels
        chosen = frozenset(map(clean_label, names))
        given = [replace(example, checked_labels=chosen) for example in given]
    if not case_sensitive:
        given = unify_case(given, known, notes)
    given = _with_checked_labels(given, known, notes)

    by_id = defaultdict(list)
    for example in given:
        by_id[example.id].append(example)
    conflicts = [same for same in by_id.values() if len({example.spans for example in same}) > 1]
    if repeats := len(given) - len(by_id):
        notes.append((logging.INFO, f"Merged {repeats:,} repeated text(s)."))
    if conflicts:
        shown = "; ".join(same[0].source or brief(same[0].text) for same in conflicts[:_MOST_REPORTED])
        message = f"{len(conflicts):,} text(s) came with conflicting tags, and the majority won. See {shown}."
        notes.append((logging.WARNING, message))

    merged = [_merge(same) for same in by_id.values()]
    updated = [_overwrite(stored[new.id], new) if new.id in stored else new for new in merged]
    if changed := sum(new.id in stored and stored[new.id].spans != new.spans for new in updated):
        dropped = [
            f"{brief(new.text[start:end])} ({label})"
            for new in updated
            if new.id in stored
            for start, end, label in sorted(set(stored[new.id].spans) - set(new.spans))
        ]
        gone = f" No longer marked: {listed(dropped, _MOST_REPORTED)}." if dropped else ""
        notes.append((logging.WARNING, f"Replaced the tags of {changed:,} stored example(s).{gone}"))
    return Addition([new for new in updated if stored.get(new.id) != new], notes)


def _check_kinds(stored: "Memory", given: Sequence[Example]) -> None:
    first = next(iter(stored.values() or given), None)
    for number, example in enumerate(given, start=1):
        if first is not None and example.plain != first.plain:
            raise ValueError(
                f"{example.source or f'Example {number}'} has {KINDS[example.plain]}, but the "
                f"{'memory holds' if stored else 'first example has'} {KINDS[first.plain]}. One model holds one kind. "
                "If the tags were misread, choose --scheme bio, io or plain (in Python: read_examples(..., scheme=))."
            )


def unify_case(examples: Sequence[Example], known: set[str], notes: list[tuple[int, str]]) -> Sequence[Example]:
    """Give labels that differ only in case one spelling: the memory's, or else the most frequent."""
    counts = Counter(span.label for example in examples for span in example.spans)
    checked = {label for labels in {example.checked_labels for example in examples} for label in labels or ()}
    spelling: dict[str, str] = {}
    for label in [*sorted(known), *sorted({*counts, *checked}, key=lambda label: (-counts[label], label.swapcase()))]:
        spelling.setdefault(label.casefold(), label)
    renames = {label: spelling[label.casefold()] for label in {*counts, *checked} - known}
    renames = {old: new for old, new in sorted(renames.items()) if old != new}
    for old, new in renames.items():
        remedy = "--case-sensitive (in Python: case_sensitive=True) keeps them apart."
        if examples[0].plain:  # some tag sets do tell n from N
            raise ValueError(f"The tags {old!r} and {new!r} differ only in case. Spell them alike, or {remedy}")
        notes.append((logging.WARNING, f"Read the label {old!r} as {new!r}; {remedy}"))
    return [_renamed(example, renames) for example in examples] if renames else examples


def _renamed(example: Example, renames: Mapping[str, str]) -> Example:
    checked = example.checked_labels
    return replace(
        example,
        spans=tuple(span._replace(label=renames.get(span.label, span.label)) for span in example.spans),
        checked_labels=None if checked is None else frozenset(renames.get(label, label) for label in checked),
    )


def assumed_labels(found: set[str], known: set[str]) -> frozenset[str]:
    """The labels that examples count as checked for: all of them, unless they hold new labels only."""
    return frozenset(found if found and not found & known else found | known)


def _with_checked_labels(examples: Sequence[Example], known: set[str], notes: list[tuple[int, str]]) -> list[Example]:
    if not examples or examples[0].plain:
        return [replace(example, checked_labels=None) for example in examples]
    found = labels_of(examples)
    assumed = assumed_labels(found, known)
    stated = {label for labels in {example.checked_labels for example in examples} for label in labels or ()}
    if unknown := stated - found - known:
        notes.append((logging.WARNING, f"No example has a span of these checked labels: {listed(unknown)}."))
    if any(example.checked_labels is None for example in examples):
        message = f"Assumed that these examples were checked for {listed(assumed)}"
        message += f", and not for {listed(known - assumed)}" if known - assumed else ""
        message += ". To say otherwise, pass --labels (in Python: checked_labels=)."
        notes.append((logging.WARNING if known - assumed else logging.INFO, message))
    return [e if e.checked_labels is not None else replace(e, checked_labels=assumed) for e in examples]


def _merge(same: list[Example]) -> Example:
    """One example from those of one call that share a text. Their order does not matter."""
    if len(same) == 1:
        return same[0]
    by_checked = defaultdict(list)
    for example in same:
        by_checked[tuple(sorted(example.checked_labels or ()))].append(example)
    winners = []
    for _, group in sorted(by_checked.items()):
        votes = Counter(example.spans for example in group)
        winners.append(
            min(
                group, key=lambda e: (-votes[e.spans], e.spans, e.offsets, e.is_split, e.source or "", e.document or "")
            )
        )
    return reduce(_overwrite, winners)


def _overwrite(old: Example, new: Example) -> Example:
    """`new`, plus the spans of `old` whose labels it was not checked for and whose words it left free."""
    if new.checked_labels is None or old.checked_labels is None:
        return new
    taken = {at for span in new.spans for at in range(span.start, span.end)}
    kept = [s for s in old.spans if s.label not in new.checked_labels and taken.isdisjoint(range(s.start, s.end))]
    spans: tuple[Mark, ...] = tuple(sorted([*kept, *new.spans]))
    return replace(
        new,
        spans=spans,
        offsets=cut_words(new.text, new.offsets, spans),
        checked_labels=old.checked_labels | new.checked_labels,
        # While the old annotation still counts, removing the new one's file must not take it along.
        source=(new.source if old.checked_labels <= new.checked_labels else old.source) or old.source or new.source,
        document=new.document or old.document,
    )


def _check_label(stored: "Memory", label: str) -> set[str]:
    known = set(stored.labels)
    if label not in known:
        raise ValueError(f"The memory has no label {label!r}. It has {listed(known)}.")
    return known


def plan_rename(stored: "Memory", old: str, new: str) -> list[Example]:
    """The examples that change when `old` becomes `new`. An existing `new` absorbs it."""
    others = _check_label(stored, old) - {old}
    new = clean_label(new)
    if new not in others and (alike := [label for label in others if label.casefold() == new.casefold()]):
        raise ValueError(f"{new!r} differs only in case from the label {alike[0]!r}. To merge them, rename to that.")
    needed = {old, new} if new in others else {old}
    changed = []
    for example in stored.examples():
        renamed = _renamed(example, {old: new})
        if example.checked_labels is not None and not needed <= example.checked_labels:
            renamed = replace(renamed, checked_labels=example.checked_labels - {old, new})
        if renamed != example:
            changed.append(renamed)
    return changed


def plan_erasure(stored: "Memory", label: str) -> list[Example]:
    """The examples that change when the spans of `label` are erased and the texts stay."""
    _check_label(stored, label)
    if stored.plain:
        raise ValueError(f"Every word needs a tag, so {label!r} cannot be erased. Rename it, or remove its examples.")
    return [
        replace(
            example,
            spans=tuple(span for span in example.spans if span.label != label),
            checked_labels=(example.checked_labels or frozenset()) - {label},
        )
        for example in stored.examples()
        if label in example.labels or label in (example.checked_labels or ())
    ]


def select(stored: "Memory", ids: str | Iterable[str] | None, label: str | None, source: str | None) -> list[Example]:
    """The examples that meet every condition given, in id order. A name that matches nothing is an error."""
    if ids is None and label is None and source is None:
        return list(stored.examples())
    chosen = set(stored) if ids is None else set()
    if ids is not None:
        chosen = {ids} if isinstance(ids, str) else set(ids)
        if missing := {id for id in chosen if id not in stored}:
            raise ValueError(f"The memory has no example with the id {listed({brief(id) for id in missing}, 3)}.")
    if label is not None:
        _check_label(stored, label)
        chosen = {id for id in chosen if label in stored[id].labels}
    if source is not None:
        chosen &= _from_source(stored, str(source))
    return [stored[id] for id in sorted(chosen)]


def file_of(source: str) -> str:
    """The file of a source such as "reviews.conll:12"; any other source as it is."""
    file, _, line = source.rpartition(":")
    return file if file and line.isdecimal() else source


def _from_source(stored: "Memory", source: str) -> set[str]:
    """Ids by whole source, by file, or by the end of one file's path."""
    ids = defaultdict(set)
    for example in stored.examples():
        if example.source is not None:
            ids[example.source].add(example.id)
            ids[file_of(example.source)].add(example.id)
    if source in ids:
        return ids[source]
    parts = PurePosixPath(source.replace("\\", "/")).parts
    matches = [name for name in ids if parts and PurePosixPath(name).parts[-len(parts) :] == parts]
    if len(matches) != 1:
        files = set(matches) or {file_of(name) for name in ids}
        problem = "Several sources end in" if matches else "No example has the source"
        raise ValueError(f"{problem} {source!r}. The sources are: {listed(files, 10) if files else 'none'}.")
    return ids[matches[0]]
