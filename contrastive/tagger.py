"""`InducedTagger`: what `induce` gives. It tags, saves and loads, and needs no encoder."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from ..formats.writing import open_output
from ..inputs_neighbor_tagger import given_inputs
from ..results_neighbor_tagger import Result, Results, Span
from ..splitting_neighbor_tagger import Offsets, Splitter, sentences
from ..state_neighbor_tagger import batched_by_size
from ..storage_neighbor_tagger import INDUCED, MANIFEST
from ..tags_neighbor_tagger import guess_scheme, spans_from_tags, tags_from_spans
from .decoding import posteriors, viterbi
from .dictionary import TagDictionary, normal
from .features import Feature, Vocabulary
from .lattice import Floats

FORMAT_VERSION = 1
LONGEST_SENTENCE = 200  # words; a longer one is taken in parts
_WORDS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Text:
    """An input with its words, and those again as sentences, spelt as the dictionary spells them."""

    text: str
    words: list[str]
    offsets: list[Offsets]
    sentences: list[list[str]]


def split_texts(inputs: Any, splitter: Splitter) -> list[Text]:
    """Takes what `tag` does. Given words are one sentence."""
    texts = []
    for text, words, offsets in given_inputs([inputs] if isinstance(inputs, str | dict) else inputs):
        ranges = [(0, len(offsets))]
        if words is None:
            offsets = splitter.words(text)
            words, ranges = [text[start:end] for start, end in offsets], sentences(text, offsets)
        edges = [*(at for start, end in ranges for at in range(start, end, LONGEST_SENTENCE)), len(words)]
        texts.append(Text(text, words, offsets, [list(map(normal, words[a:b])) for a, b in pairwise(edges)]))
    return texts


def check_folder(folder: str | os.PathLike[str]) -> None:
    if Path(folder).is_file() or Path(folder, MANIFEST).exists():
        raise FileExistsError(f"{folder} is a file, or holds a copy tagger. Choose another folder.")


@dataclass(frozen=True, eq=False)
class InducedTagger:
    """A trigram tagger.

    Attributes:
        trigrams: The weight of each three tags. The last tag is the sentence's edge.
        weights: The weight of each other feature.
        settings: How it was trained: "method", "spelling", "smoothing" and "encoder".
    """

    dictionary: TagDictionary
    trigrams: Floats
    weights: dict[Feature, float]
    settings: dict[str, Any]

    @cached_property
    def scheme(self) -> str:
        return "bio" if guess_scheme(self.dictionary.tags) == "bio" else "plain"

    @property
    def plain(self) -> bool:
        return self.scheme == "plain"

    @property
    def labels(self) -> list[str]:
        return sorted({label for tag in self.dictionary.tags for _, _, label in spans_from_tags([tag], self.scheme)})

    def decode(self, sentences: Sequence[Sequence[str]]) -> tuple[list[int], Floats]:
        """For the words of all `sentences`, the best tags by Viterbi, and the probability of each tag."""
        vocabulary = Vocabulary([word for x in sentences for word in x], self.dictionary, self.settings["spelling"])
        scores = vocabulary.matrix @ np.array([self.weights.get(feature, 0.0) for feature in vocabulary.features])
        encoded, allowed = vocabulary.encode(sentences), vocabulary.allowed
        entries = [entry for x in encoded for entry in viterbi(x, allowed, self.trigrams, scores)]
        return allowed.tags[entries].tolist(), posteriors(encoded, allowed, self.trigrams, scores)

    def tag(self, inputs: str | Iterable[Any], *, progress: bool = False, **options: Any) -> Any:
        """As a copy tagger's `tag`. With no examples behind it, it has no evidence and no decode options."""
        if given := [name for name, value in options.items() if value]:
            raise ValueError(f"An induced tagger has no {given[0]}. A copy tagger made from it with --memory has.")
        results = Results()
        texts = split_texts(inputs, self.dictionary.splitter)
        for batch in batched_by_size(texts, lambda text: len(text.words), _WORDS_AT_ONCE):
            tags: list[int] = []
            scores: list[float] = []
            for part in batched_by_size((x for text in batch for x in text.sentences), len, _WORDS_AT_ONCE):
                best, table = self.decode(part)
                tags += best
                scores += table[np.arange(len(best)), best].tolist()
            edges = pairwise(accumulate((len(text.words) for text in batch), initial=0))
            results += [self.result(text, tags[a:b], scores[a:b]) for text, (a, b) in zip(batch, edges, strict=True)]
        return results[0] if isinstance(inputs, str) else results

    def result(self, text: Text, tags: Sequence[int], scores: list[float]) -> Result:
        found, spans = spans_from_tags([self.dictionary.tags[tag] for tag in tags], self.scheme), []
        for first, stop, label in found:
            start, end = text.offsets[first][0], text.offsets[stop - 1][1]
            spans.append(Span(start, end, text.text[start:end], label, min(scores[first:stop])))
        names = tags_from_spans(found, len(tags), self.plain)
        return Result(text.text, text.words, text.offsets, names, scores, spans, [], [])

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Write one file into `folder`, whole or not at all."""
        check_folder(folder)
        described = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings,
            "dictionary": self.dictionary.to_dict(),
            "features": list(self.weights),
        }
        tensors: dict[str, np.ndarray] = {
            "trigrams": self.trigrams,
            "weights": np.array(list(self.weights.values()), dtype=np.float64),
            "json": np.frombuffer(json.dumps(described).encode(), np.uint8),
        }
        Path(folder).mkdir(parents=True, exist_ok=True)
        with open_output(Path(folder, INDUCED)) as file:
            file.buffer.write(safetensors.numpy.save(tensors))

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str]) -> "InducedTagger":
        path = Path(folder, INDUCED)
        if not path.is_file():
            raise FileNotFoundError(f"{folder} has no {INDUCED}. Make it with `neighbor-tagger induce`.")
        try:
            with safe_open(path, "numpy") as file:
                described = json.loads(file.get_tensor("json").tobytes())
                if described["format_version"] > FORMAT_VERSION:
                    raise OSError(f"{path} has a format that is newer than this code. Upgrade neighbor-tagger.")
                features = [(name, tag) for name, tag in described["features"]]
                weights = dict(zip(features, file.get_tensor("weights").tolist(), strict=True))
                dictionary = TagDictionary(described["dictionary"])
                return cls(dictionary, file.get_tensor("trigrams"), weights, described["settings"])
        except (SafetensorError, ValueError, KeyError) as error:
            raise OSError(f"{path} is damaged ({error}). Restore it from a copy, or induce it again.") from None
