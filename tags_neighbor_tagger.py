"""Tag schemes. Every scheme for spans becomes BIO here, and nowhere else."""

from collections.abc import Collection, Iterable, Sequence

OUTSIDE = "O"
SCHEMES = ("bio", "io", "plain")
UNNAMED_LABEL = "entity"  # the label of bare B and I tags

# BIOES and BILOU prefixes: (continues the span before it, ends its span).
_PREFIXES = {
    "B": (False, False),
    "I": (True, False),
    "E": (True, True),
    "L": (True, True),
    "S": (False, True),
    "U": (False, True),
}

WordSpan = tuple[int, int, str]  # first word, one past the last word, label


class WordError(ValueError):
    """A problem with the word at the index `word`, so that a reader can name its line."""

    def __init__(self, word: int, problem: str) -> None:
        super().__init__(problem)
        self.word = word


def _has_prefix(tag: str, letters: Collection[str] = _PREFIXES) -> bool:
    return len(tag) > 2 and tag[0].upper() in letters and tag[1] in "-_"


def guess_scheme(tags: Iterable[str]) -> str:
    """Name the scheme of a whole file's tags: "bio" (with IOB1, BIOES and BILOU), "io" or "plain"."""
    distinct = {tag.strip() for tag in tags}
    inside = distinct - {OUTSIDE, "o"}
    if all(_has_prefix(tag) and tag[0].isupper() for tag in inside) or any(
        _has_prefix(tag, ("B", "I")) for tag in inside
    ):
        return "bio"
    if inside == distinct:
        return "plain"
    letters = {tag.upper() for tag in inside}
    return "bio" if letters <= set(_PREFIXES) and "B" in letters else "io"


def marks_spans(tags: Collection[str]) -> bool:
    """Whether a column of these cells is one of span tags, and not of words among which is an "O" or a "B-52"."""
    marked = sum(tag in (OUTSIDE, "o") or _has_prefix(tag) for tag in tags)
    return 2 * marked >= len(tags)


def spans_from_tags(tags: Sequence[str], scheme: str = "bio") -> list[WordSpan]:
    """The spans that `tags` mark. As in seqeval and conlleval, an I-x that continues no x starts a span."""
    if scheme == "plain":
        return [(i, i + 1, tag) for i, tag in enumerate(tags)]
    spans: list[WordSpan] = []
    is_open = False
    for i, tag in enumerate(tags):
        if tag in (OUTSIDE, "o"):
            is_open = False
            continue
        if scheme == "io":
            prefix, label = "I", tag
        elif _has_prefix(tag) or tag.upper() in _PREFIXES:
            prefix, label = tag[0].upper(), tag[2:].strip() or UNNAMED_LABEL
        else:
            raise WordError(i, f"the tag {tag[:60]!r} stands among tags that mark spans. Write O, B-label or I-label")
        continues, ends = _PREFIXES[prefix]
        if continues and is_open and spans[-1][2].casefold() == label.casefold():
            spans[-1] = (spans[-1][0], i + 1, spans[-1][2])
        else:
            spans.append((i, i + 1, label))
        is_open = not ends
    return spans


def tags_from_spans(spans: Iterable[WordSpan], length: int, plain: bool = False) -> list[str]:
    """One tag per word: BIO, or the label itself when `plain`."""
    tags = [OUTSIDE] * length
    for start, end, label in spans:
        tags[start:end] = [label if plain else f"I-{label}"] * (end - start)
        tags[start] = label if plain else f"B-{label}"
    return tags


def tag_names(labels: Sequence[str], plain: bool) -> list[str]:
    """The tags of a label set. For spans, O has index 0, and label i has B at 2i + 1 and I at 2i + 2."""
    return list(labels) if plain else [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
