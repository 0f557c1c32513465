"""Results as HTML, for notebooks and for `tag --format html`. It needs no script, and nothing from outside."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

STYLE = """<style>
.nt { font: 16px/2.1 system-ui, sans-serif; color: #1d2430; background: #fff; padding: 14px 18px; margin: 10px 0;
  border: 1px solid #dfe3ea; border-radius: 10px; overflow-wrap: anywhere; text-align: start }
.nt-text { white-space: pre-wrap }
.nt mark { background: hsl(var(--hue) 85% 88%); color: inherit; padding: 3px 5px; border-radius: 5px;
  -webkit-box-decoration-break: clone; box-decoration-break: clone }
.nt mark small { font-size: 11px; font-weight: 700; color: hsl(var(--hue) 70% 26%); margin-inline-start: 6px }
.nt-note, .nt summary { font-size: 13px; color: #5b6575 }
.nt details div { font-size: 14px; margin-inline-start: 18px }
.nt-segments { display: flex; flex-wrap: wrap; gap: 18px 10px; align-items: flex-start }
.nt-segment { display: flex; flex-direction: column; align-items: center; max-width: 100% }
.nt-segment > div { border: 2px solid #56657e; border-radius: 8px; padding: 2px 9px }
.nt-segment > i { height: 22px; border-left: 2px solid #56657e }
.nt-segment > .nt-origin { max-width: 250px; border: 1px solid #c3cad6; background: #f6f7fa; color: #5b6575;
  font-size: 13px; line-height: 1.6; padding: 6px 10px }
.nt-origin b { color: #1d2430; border-bottom: 2px solid #56657e }
</style>"""
_CONTEXT = 80  # characters on each side of a quote


class Colours(dict[str, int]):
    """A hue for each label, given out as labels come, each far from those before it."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, (210 + 137 * len(self)) % 360)


def _mark(text: str, label: str, colours: Colours, title: str = "") -> str:
    opening = f'<mark style="--hue:{colours[label]}" title="{title}">'
    return f"{opening}{escape(text)}<small>{escape(label)}</small></mark>"


def _marked(result: Any, spans: Iterable[Any], start: int, end: int, colours: Colours) -> Iterator[str]:
    """The characters `start` to `end` of the text, with their part of each of `spans`."""
    for span in spans:
        first, last = max(span.start, start), min(span.end, end)
        yield escape(result.text[start:first])
        yield _mark(result.text[first:last], span.label, colours, f"score {span.score:.2f}")
        start = last
    yield escape(result.text[start:end])


def _quote(evidence: Any, inner: str) -> str:
    before, after = evidence.text[: evidence.start], evidence.text[evidence.end :]
    before = ("…" if len(before) > _CONTEXT else "") + before[-_CONTEXT:]
    after = after[:_CONTEXT] + ("…" if len(after) > _CONTEXT else "")
    source = f' <span class="nt-note">({escape(evidence.source)})</span>' if evidence.source else ""
    return f"<bdi>{escape(before)}{inner}{escape(after)}</bdi>{source}"


def _segments(result: Any, colours: Colours, quotes: bool) -> Iterator[str]:
    """Each copied segment, joined to the neighbor that it came from."""
    first = 0
    for segment in result.segments:
        while first < len(result.spans) and result.spans[first].end <= segment.start:
            first += 1
        spans = [span for span in result.spans[first : first + len(segment.tags)] if span.start < segment.end]
        origin, text = segment.origin, "".join(_marked(result, spans, segment.start, segment.end, colours))
        copied = f"<b>{escape(origin.text[origin.start : origin.end])}</b>"
        below = _quote(origin, copied) if quotes else "copied from one example"
        yield f'<div class="nt-segment"><div dir="auto">{text}</div><i></i><div class="nt-origin">{below}</div></div>'


def _evidence(span: Any, colours: Colours) -> Iterator[str]:
    yield f"<details><summary><bdi>{escape(span.text)}</bdi> was copied from</summary>"
    for item in span.evidence:
        quote = _quote(item, _mark(item.text[item.start : item.end], item.label, colours))
        yield f'<div><span class="nt-note">{item.weight:.0%}</span> {quote}</div>'
    yield "</details>"


def result_html(result: Any, colours: Colours, quotes: bool = True, heading: str = "") -> str:
    """One result, for a page that holds `STYLE`. Without `quotes` it holds nothing of the stored examples."""
    parts = ['<div class="nt">', f'<div class="nt-note">{escape(heading)}</div>' if heading else ""]
    if result.segments:
        parts += ['<div class="nt-segments">', *_segments(result, colours, quotes), "</div>"]
    else:
        parts += ['<div class="nt-text" dir="auto">', *_marked(result, result.spans, 0, len(result.text), colours)]
        parts.append("</div>")
    parts += [part for span in result.spans if quotes and span.evidence for part in _evidence(span, colours)]
    return "".join([*parts, "</div>\n"])
