"""Large memories: what approximate search costs, and a million sentences."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from data import DEFAULT_ENCODER, Bench, print_table, timed
from transformers import AutoModel, AutoTokenizer

from neighbor_tagger import BertForNeighborTokenCopy, Example
from neighbor_tagger.encoders_neighbor_tagger import quiet_transformers
from neighbor_tagger.examples_neighbor_tagger import Mark
from neighbor_tagger.memory_neighbor_tagger import SHARD_SIZE, Memory
from neighbor_tagger.shards_neighbor_tagger import Entry, Shard
from neighbor_tagger.splitting_neighbor_tagger import join_words
from neighbor_tagger.state_neighbor_tagger import batched_by_size
from neighbor_tagger.training.evaluation import score

SENTENCES = 1_000_000
NOISE = 600  # per value, where 32,767 is a unit vector's length: a cosine of about 0.96 with the original


def _entries(model: BertForNeighborTokenCopy) -> list[Entry]:
    return [shard.entry(i) for shard in model._snapshot.memory.shards for i in range(len(shard))]


def approximate(bench: Bench) -> None:
    """CoNLL dev, with the same vectors stored whole and searched exactly, or compact and searched in FAISS."""
    dev, model = bench.read("conll2003/dev.txt"), bench.conll_model()
    rows: list[list[object]] = []
    exact: list[str] = []
    for name, limit in (("exact", model.config.exact_up_to), ("approximate", 0)):
        entries, model.config.exact_up_to = _entries(model), limit
        model._commit(Memory(encoded_with=model._fingerprint()), entries)
        model.tag(dev[:100])
        results, seconds = timed(partial(model.tag, dev))
        tags = [tag for result in results for tag in result.tags]
        exact = exact or tags
        differing = sum(a != b for a, b in zip(tags, exact, strict=True))
        rows.append(
            [
                name,
                f"{100 * score(dev, results).overall.f1:.2f}",
                round(len(tags) / seconds),
                f"{differing} of {len(tags):,}",
            ]
        )
    print_table(["search", "dev F1", "words a second", "tags that differ"], rows)


def _variants(entries: list[Entry]) -> Iterator[Entry]:
    """The examples over and over, with new rare words and a new last word each time, so that the vocabulary grows."""
    counts = Counter(word for entry in entries for word in entry.example.words)
    parts = [(entry, entry.example.words, entry.example.word_spans) for entry in entries]
    for number in range(SENTENCES):
        (entry, words, spans), suffix = parts[number % len(parts)], f"x{number // len(parts)}"
        text, offsets = join_words([*(w + suffix * (counts[w] < 3) for w in words[:-1]), words[-1] + suffix])
        marks = tuple(Mark(offsets[a][0], offsets[b - 1][1], label) for a, b, label in spans)
        yield replace(entry, example=replace(entry.example, text=text, offsets=tuple(offsets), spans=marks))


def _million(bench: Bench) -> BertForNeighborTokenCopy:
    model, shards = bench.conll_model(), []
    noise = (torch.randn(4096, model.config.width) * NOISE).short()
    for number, batch in enumerate(batched_by_size(_variants(_entries(model)), lambda _: 1, SHARD_SIZE)):
        noisy = [
            replace(e, vectors=e.vectors + noise[(7 * i + 131 * number) % 3000 :][: len(e.vectors)])
            for i, e in enumerate(batch)
        ]
        shards.append(Shard.of(sorted(noisy, key=lambda entry: entry.example.id), compact=True))
    model._commit(Memory(tuple(shards), model._fingerprint()))
    return model


def _files(folder: Path) -> dict[str, int]:
    return {
        path.name: path.stat().st_size
        for path in folder.iterdir()
        if path.name.startswith(("examples", "vectors", "encoder"))
    }


def million(bench: Bench) -> None:
    bench.kept("million", partial(_million, bench))
    folder, texts = bench.output / "million", [example.text for example in bench.read("conll2003/dev.txt")[::8]]
    small = bench.conll_model()
    small.remove_examples(example.id for example in small.list_examples()[1000:])

    @quiet_transformers()
    def load_encoder() -> object:
        AutoTokenizer.from_pretrained(DEFAULT_ENCODER, local_files_only=True)
        return AutoModel.from_pretrained(DEFAULT_ENCODER, local_files_only=True)

    loads = [
        (timed(load_encoder)[1], timed(partial(BertForNeighborTokenCopy.from_pretrained, folder))[1]) for _ in range(9)
    ]
    large = BertForNeighborTokenCopy.from_pretrained(folder)
    first = [timed(partial(model.tag, "It rained in Lisbon."))[1] for model in (small, large)]
    words = sum(len(text.split()) for text in texts)
    rounds = [[words / timed(partial(model.tag, texts))[1] for model in (small, large)] for _ in range(3)]
    before = _files(folder)

    def add(example: Example) -> list[str]:
        ids = large.add_examples([example])
        large.save_pretrained(folder)
        return ids

    ids, adding = timed(partial(add, bench.read("conll2003/dev.txt")[2]))
    new = sum(size for name, size in _files(folder).items() if name not in before)
    large.remove_examples(ids)
    large.save_pretrained(folder)
    stored = sum(size for name, size in before.items() if not name.startswith("encoder"))
    medians = [[statistics.median(column) for column in zip(*runs, strict=True)] for runs in (rounds, loads)]
    print_table(
        ["", "1,000 sentences, or the encoder alone", f"{large.num_examples:,} sentences"],
        [
            ["words a second", *map(round, medians[0])],
            ["seconds to load", *(f"{x:.2f}" for x in medians[1])],
            ["seconds for the first call", *(f"{x:.2f}" for x in first)],
            ["bytes a word", "", stored / large._snapshot.memory.words],
            ["adding one example and saving", "", f"{adding:.2f} s, {new:,} new bytes"],
        ],
    )


PARTS = (approximate, million)
