"""Examples typed by hand, one per line: `Try the [pho](dish).`"""

import re
from collections.abc import Iterator, Sequence

from ..rows_neighbor_tagger import Row
from .options import Reading

_MARKUP = re.compile(
    r"\\(?P<escaped>[\[\]()\\])"
    r"|\[(?P<text>(?:\\.|[^\[\]\\])*+)\]\((?P<label>[^()\[\]]*+)\)"
    r"|(?P<slip>\]\s*\()"
)
_ESCAPE = re.compile(r"\\([\[\]()\\])")


def has_markup(lines: Sequence[str]) -> bool:
    """Whether some line marks a span, and is neither a word nor a comment of a column file."""
    candidates = (line for line in lines if "\t" not in line.strip() and not re.match(r"#[\w .]+ = ", line))
    return any(match["label"] for line in candidates for match in _MARKUP.finditer(line))


def inline_rows(lines: Sequence[str], reading: Reading) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        if re.match(r"#{1,6} ", line) and not _MARKUP.search(line):
            reading.left["heading(s)"] += 1
            continue
        parts, spans, length, at = [], [], 0, 0
        for match in _MARKUP.finditer(line):
            if match["slip"] or "://" in (match["label"] or ""):
                near = "…" * (match.start() > 30) + line[max(0, match.start() - 30) : match.end() + 30]
                near += "…" * (len(line) > match.end() + 30)
                raise reading.error(
                    number,
                    f"{near!r} is not a span. Write [text](label), closed and with no space between, "
                    "or \\] for a bracket",
                )
            text = match["escaped"] or _ESCAPE.sub(r"\1", match["text"])
            parts += [line[at : match.start()], text]
            length += match.start() - at + len(text)
            if not match["escaped"]:
                spans.append([length - len(text), length, match["label"]])
            at = match.end()
        yield Row(
            {"text": "".join(parts) + line[at:], "spans": spans}, reading.place(number), f"{reading.name}:{number}"
        )
