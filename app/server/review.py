"""What the review page offers for a person to confirm: tagged sentences, or sentences that rules have marked."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import regex

from ...examples_neighbor_tagger import Mark, cut_words, trim
from ...formats.reading import check_readable
from ...formats.texts import read_texts
from ...inputs_neighbor_tagger import InputSplitter
from ...modeling_neighbor_tagger import BertForNeighborTokenCopy
from ...splitting_neighbor_tagger import PARAGRAPH, UNSPACED, Splitter, is_blank, sentences
from ...values_neighbor_tagger import brief, clean_label

MOST_RANKED = 1000  # sentences; of a longer text, an even sample is tagged
MOST_SEARCHED = 20_000  # sentences that rules are tried on
SHOWN = 50
SUGGESTED = 20
MAX_PATTERN_LENGTH = 2000
_MOST_REPEATS = 100_000  # the product of a pattern's counts, such as {20}, each of which is compiled as so many copies
_PATTERN_SECONDS = 5
_LETTER = rf"[\w--[{UNSPACED}]]"

Card = dict[str, Any]  # a sentence's "text", its words' "offsets", and its "spans"


def file_texts(name: str, content: bytes) -> list[str]:
    """The texts of an uploaded file, read as `tag` reads them."""
    suffix = Path(name).suffix if regex.fullmatch(r"\.\w{1,10}", Path(name).suffix) else ""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file" + suffix)).write_bytes(content)
        try:
            check_readable(str(path))
            items = [text.item for text in read_texts(str(path))]
        except ValueError as error:
            message = regex.sub(r"[^.]*--text-column.*", ' Name the one with the text "text".', str(error))
            raise ValueError(message.partition(", or name its encoding")[0].replace(str(path), name)) from None
    texts = [item if isinstance(item, str) else item.get("text") or " ".join(item["tokens"]) for item in items]
    if all(map(is_blank, texts)):
        raise ValueError(f"{name} holds no text.")
    return texts


def split_sentences(text: str, by_line: bool, memory: InputSplitter) -> list[str]:
    """The distinct sentences of `text`, in order. A stored example stays whole, so that saving it corrects it."""

    def split(part: str, cuts: Sequence[Callable[[str], list[str]]]) -> Iterator[str]:
        if not is_blank(part) and memory.stored(part):
            yield part.strip()
        elif cuts:
            yield from (found for smaller in cuts[0](part) for found in split(smaller, cuts[1:]))
        else:
            words = Splitter().words(part)
            yield from (part[words[start][0] : words[end - 1][1]] for start, end in sentences(part, words))

    return list(dict.fromkeys(split(text, [PARAGRAPH.split, str.splitlines] if by_line else [PARAGRAPH.split])))


def _sample(texts: Sequence[str], most: int) -> list[str]:
    return [texts[i * len(texts) // most] for i in range(most)] if len(texts) > most else list(texts)


def tagged_cards(model: BertForNeighborTokenCopy, texts: Sequence[str]) -> list[Card]:
    """With each span's evidence. `certainty` is the least probability of a word's tag.

    A text that equals an example comes as that example spells it, so that saving corrects it and adds no rival.
    """
    if not model.num_examples:
        return [{"text": text, "offsets": Splitter().words(text), "spans": []} for text in texts]
    stored = list(map(model._snapshot.splitter.stored, texts))
    inputs = [example or text for example, text in zip(stored, texts, strict=True)]
    return [
        {
            "text": result.text,
            "offsets": result.offsets,
            "spans": [asdict(span) for span in result.spans],
            "certainty": min(result.scores, default=1.0),
            "in_memory": result.in_memory,
            **({name: getattr(example, name) for name in ("source", "document", "is_split")} if example else {}),
        }
        for result, example in zip(model.tag(inputs, explain=True, max_evidence=5), stored, strict=True)
    ]


def new_sentences(model: BertForNeighborTokenCopy, texts: Sequence[str]) -> list[str]:
    """A sample of those that are not examples yet. Rules must not replace what a person has marked."""
    return [text for text in _sample(texts, MOST_SEARCHED) if model._snapshot.splitter.stored(text) is None]


def least_certain(model: BertForNeighborTokenCopy, texts: Sequence[str]) -> list[str]:
    """A sample of `texts`, in the order that checking them would teach the most."""
    sample = _sample(texts, MOST_RANKED)
    results = model.tag(sample) if model.num_examples else []
    return [r.text for r in sorted(results, key=lambda r: (r.in_memory, min(r.scores, default=1.0)))] or sample


def compile_rule(label: str, terms: Sequence[str], pattern: str) -> tuple[str, regex.Pattern[str]]:
    """Terms match whole words, in any case. A pattern matches as written."""
    label, names = clean_label(label), [term.strip() for term in terms if not is_blank(term)]
    if bool(names) == bool(pattern):
        raise ValueError(f"Give the label {label!r} either terms or a regular expression.")
    if names:
        edges = rf"(?V1)(?:(?<!{_LETTER})|(?!{_LETTER}))\L<names>(?:(?!{_LETTER})|(?<!{_LETTER}))"
        return label, regex.compile(edges, regex.IGNORECASE, names=names)
    repeats = 1
    for count in regex.findall(r"\{\s*(\d+)", pattern[:MAX_PATTERN_LENGTH]):
        repeats *= max(1, int(count))
    if len(pattern) > MAX_PATTERN_LENGTH or repeats > _MOST_REPEATS:
        raise ValueError(f"The expression of {label!r} is over {MAX_PATTERN_LENGTH:,} characters or repeats too much.")
    try:
        return label, regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{brief(pattern)}, for {label!r}, is not a regular expression: {error}.") from None


def _marks(text: str, rules: Sequence[tuple[str, regex.Pattern[str]]], deadline: float) -> list[Mark]:
    """Of overlapping matches, the first and longest."""
    found = []
    for label, pattern in rules:
        try:
            matches = list(pattern.finditer(text, timeout=max(deadline - time.monotonic(), 1e-3)))
        except TimeoutError:
            raise ValueError(f"The rule for {label!r} takes over {_PATTERN_SECONDS} seconds. Simplify it.") from None
        found += [Mark(*trim(text, *match.span()), label) for match in matches if not is_blank(match.group())]
    kept: list[Mark] = []
    for mark in sorted(found, key=lambda mark: (mark.start, -mark.end)):
        if not kept or mark.start >= kept[-1].end:
            kept.append(mark)
    return kept


def suggested_cards(texts: Sequence[str], rules: Sequence[tuple[str, regex.Pattern[str]]]) -> list[Card]:
    """Sentences that the rules mark, chosen one by one for the labels, mentions and contexts that are still rare."""
    deadline = time.monotonic() + _PATTERN_SECONDS
    marked = {text: marks for text in texts if (marks := _marks(text, rules, deadline))}

    def traits(text: str, mark: Mark) -> list[tuple[str, ...]]:
        before, after = text[max(0, mark.start - 30) : mark.start].split()[-1:], text[mark.end :][:30].split()[:1]
        mention = text[mark.start : mark.end].casefold()
        return [(mark.label,), (mark.label, mention), (mark.label, "<", *before), (mark.label, ">", *after)]

    own = {text: [traits(text, mark) for mark in marks] for text, marks in marked.items()}
    seen: Counter[tuple[str, ...]] = Counter()

    def novelty(text: str) -> float:
        return max(sum(w / (1 + seen[t]) for w, t in zip((3, 3, 1, 1), one, strict=True)) for one in own[text])

    cards: list[Card] = []
    while own and len(cards) < SUGGESTED:
        text = max(own, key=novelty)
        seen.update(trait for one in own.pop(text) for trait in one)
        offsets = cut_words(text, Splitter().words(text), marked[text])
        cards.append({"text": text, "offsets": offsets, "spans": [mark._asdict() for mark in marked[text]]})
    return cards
