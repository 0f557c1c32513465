"""Results and tables for a person at a terminal. A user's text is never read as markup or as control codes."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..results_neighbor_tagger import Evidence, Finding, Result

if TYPE_CHECKING:
    from ..training.evaluation import Miss

_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red", "bright_green", "bright_magenta")
_CONTEXT = 45  # characters on each side of a quoted span


def printable(text: str) -> str:
    """`text` with a visible stand-in for each character that would steer the terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n"))


def print_lines(lines: Iterable[str | Text]) -> None:
    console = Console(soft_wrap=True)
    for line in lines:
        console.print(line if isinstance(line, Text) else Text(printable(line)))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for number, name in enumerate(columns):
        table.add_column(name, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell))) for cell in row))
    Console().print(table)


def marked(text: str, label: str) -> Text:
    """A span in the form in which examples are typed, `[pho](dish)`, in its label's colour."""
    colour = _COLOURS[zlib.crc32(label.encode()) % len(_COLOURS)]
    return Text.assemble(("[", "dim"), (printable(text), f"bold {colour}"), (f"]({printable(label)})", "dim"))


def quoted(text: str, start: int, end: int, label: str) -> Text:
    """A span with the words around it, on one line."""
    before, inside, after = (
        re.sub(r"\s+", " ", part)
        for part in (text[max(0, start - _CONTEXT) : start], text[start:end], text[end : end + _CONTEXT])
    )
    before = "…" + before[before.find(" ") + 1 :] if start > _CONTEXT else before
    after = (after.rpartition(" ")[0] or after) + "…" if len(text) > end + _CONTEXT else after
    return Text.assemble(printable(before), marked(inside, label), printable(after))


def evidence_lines(evidence: Iterable[Evidence]) -> Iterable[Text]:
    for item in (item for number, item in enumerate(evidence) if number == 0 or item.weight >= 0.005):
        where = printable(f"  {item.source or item.example_id}")
        yield Text.assemble(
            (f"    {item.weight:4.0%}  ", "dim"), quoted(item.text, item.start, item.end, item.label), (where, "dim")
        )


def print_result(result: Result, source: object = None) -> None:
    """The text with its spans highlighted, then any evidence and segments."""
    line, at = Text(), 0
    if source is not None:
        line.append(printable(f"{source}: "), "dim")
    for span in result.spans:
        line.append(printable(result.text[at : span.start])).append(marked(span.text, span.label))
        at = span.end
    lines = [line.append(printable(result.text[at:].rstrip()))]
    for span in result.spans:
        if span.evidence and not result.word_evidence:
            lines.append(Text.assemble("  ", marked(span.text, span.label), f" {span.score:.2f}, copied from"))
            lines += evidence_lines(span.evidence)
    for word, tag, score, evidence in zip(result.words, result.tags, result.scores, result.word_evidence, strict=False):
        lines += [Text.assemble("  ", marked(word, tag), f" {score:.2f}, most like"), *evidence_lines(evidence)]
    for segment in result.segments:
        origin = segment.origin
        copied = f"  {segment.text!r} ← {origin.text[origin.start : origin.end]!r}"
        lines.append(Text.assemble(printable(copied), (printable(f"  {origin.source or origin.example_id}"), "dim")))
    print_lines([*lines, ""] if len(lines) > 1 else lines)


def print_finding(finding: Finding) -> None:
    same_label = finding.suggested_label == finding.label
    change = f"{' '.join(finding.tags)} → {' '.join(finding.suggested_tags)}" if same_label else finding.suggested_label
    place = printable(f"  {finding.source or ''}  id {finding.example_id}")
    heading = Text.assemble(quoted(finding.text, finding.start, finding.end, finding.label), (place, "dim"))
    print_lines(
        [heading, f"  others say {change} (strength {finding.score:.2f})", *evidence_lines(finding.evidence), ""]
    )


def print_miss(miss: "Miss") -> None:
    def labels(marks: Sequence[tuple[int, int, str]]) -> str:
        whole = [(miss.start, miss.end)] == [mark[:2] for mark in marks]
        return ", ".join(label if whole else f"{label} {miss.text[a:b]!r}" for a, b, label in marks) or "O"

    gold = quoted(miss.text, miss.start, miss.end, labels(miss.gold))
    heading = Text.assemble(gold, (printable(f"  {miss.source or ''}"), "dim"))
    print_lines([heading, f"  tagged {labels(miss.predicted)}; most like", *evidence_lines(miss.evidence), ""])
