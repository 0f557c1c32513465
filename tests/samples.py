"""Small labelled data, and a comparison of results."""

import json
import random
import re

import numpy as np
import pytest


def row(marked, **fields):
    """A row with tokens and tags, from words such as `New_York/city`."""
    tokens, tags = [], []
    for part in marked.split():
        words, _, label = part.partition("/")
        for i, word in enumerate(words.split("_")):
            tokens.append(word)
            tags.append(f"{'I' if i else 'B'}-{label}" if label else "O")
    return {"tokens": tokens, "tags": tags, **fields}


def typed(marked, **fields):
    """A row with text and spans, from `[New York](city)`."""
    text, spans = "", []
    for before, inside, label in re.findall(r"([^\[]*)(?:\[(.*?)\]\((.*?)\))?", marked, re.S):
        text += before + inside
        if label:
            spans.append({"start": len(text) - len(inside), "end": len(text), "label": label})
    return {"text": text, "spans": spans, **fields}


ROWS = [
    row("Charles_Darwin/person left for Vienna/city on Monday .", source="a.conll:1"),
    row("We met Jane_Austen/person in Mexico_City/city .", source="a.conll:9"),
    row("The train to Tokyo/city was late .", source="b.conll:1"),
    row("Nobody saw Ada/person at the station .", source="b.conll:9"),
    row("It is easy to keep a garden .", source="doc-7"),
]
TEXTS = [
    "Jane Austen left for Tokyo on Friday.",
    "The train from Mexico City was late. Nobody met Charles Darwin there.",
    ["Ada", "saw", "Vienna"],
    "A garden.",
]
PLAIN_ROWS = [
    {"tokens": ["The", "train", "left", "."], "tags": ["DET", "NOUN", "VERB", "PUNCT"]},
    {"tokens": ["A", "small", "garden", "rose"], "tags": ["DET", "ADJ", "NOUN", "VERB"]},
]


def random_rows(count, seed=0, labels=("person", "city")):
    """Sentences in which each label has words of its own."""
    generator = random.Random(seed)
    fillers = [
        "the",
        "a",
        "we",
        "met",
        "in",
        "left",
        "for",
        "on",
        "saw",
        "was",
        "late",
        "train",
        "of",
        "and",
        "to",
        "with",
    ]
    names = {
        "person": ["Charles_Darwin", "Ada", "Jane_Austen", "Chopin"],
        "city": ["Vienna", "Tokyo", "Mexico_City", "Chicago"],
        "food": ["soup", "flour", "pizza", "barley"],
    }
    rows = {}
    while len(rows) < count:
        parts = generator.choices(fillers, k=generator.randint(3, 8))
        for label in generator.sample(labels, generator.randint(1, min(2, len(labels)))):
            parts.insert(generator.randint(0, len(parts)), f"{generator.choice(names[label])}/{label}")
        rows[" ".join(parts)] = row(" ".join(parts))
    return list(rows.values())


def by_context(count, seed):
    """Every word may be a name; only the word before it says so."""
    generator = np.random.default_rng(seed)
    words = ["train", "garden", "soup", "river", "house", "light", "water", "engine", "court", "film"]
    return [
        row(" ".join(generator.permutation([*generator.choice(words, 4), f"of {generator.choice(words)}/name"])))
        for _ in range(count)
    ]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def found(result):
    return [(span.text, span.label) for span in result.spans]


def marked_spans(example):
    return [(example.text[start:end], label) for start, end, label in example.spans]


def assert_same(results, others):
    for result, other in zip(results, others, strict=True):
        assert (result.words, result.tags, found(result)) == (other.words, other.tags, found(other))
        assert result.scores == pytest.approx(other.scores, abs=1e-4)
        assert [span.score for span in result.spans] == pytest.approx([span.score for span in other.spans], abs=1e-4)
