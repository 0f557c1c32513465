"""`induce`: unlabelled text and a dictionary → a tagger. Nothing here sees a gold tag."""

import logging
import math
import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch

from ..configuration_neighbor_tagger import DEFAULT_ENCODER
from ..modeling_neighbor_tagger import BertForNeighborTokenCopy
from ..values_neighbor_tagger import check_choice, check_number, optional_module
from .dictionary import TagDictionary, Words, read_dictionary
from .estimation import LEVELLING_ROUNDS, Objective, contrast, em_steps, split_weights, step_sizes, zero_weights
from .features import Vocabulary
from .guidance import Likeness, Sentences, sampling_step, starting_weights
from .lattice import Floats
from .neighborhoods import METHODS
from .tagger import InducedTagger, split_texts

logger = logging.getLogger("neighbor_tagger")

VARIANCES = (0.1, 0.5, 1.0, 2.0, 5.0, 10.0, math.inf)  # σ² of the prior
ADDED_COUNTS = (10.0, 5.0, 2.0, 1.0, 0.5, 0.1, 0.0)  # EM's λ
DEV_WORDS = 5000
MAX_WORDS = 2_000_000
_FEWEST_TO_SELECT = 20  # sentences
_UNLISTED_FOR_SPELLING = 0.01  # of the text's words


@dataclass(frozen=True)
class Trial:
    """The tagger that one smoothing gives, and its own objective on the dev text."""

    tagger: InducedTagger
    objective: float


def trials(
    text: Sentences,
    dev: Sentences,
    dictionary: TagDictionary,
    settings: dict[str, Any],
    smoothings: Sequence[float],
    likeness: Likeness | None = None,
) -> list[Trial]:
    """Train on `text` with each of `smoothings`. `settings` has the "method" and "spelling"."""
    vocabulary = Vocabulary([word for x in (*text, *dev) for word in x], dictionary, settings["spelling"])
    neighborhood = None if settings["method"] == "em" else settings["method"]
    train, held_out = vocabulary.encode(text), vocabulary.encode(dev)
    objective = Objective(train, vocabulary, neighborhood)
    dev_objective = Objective(held_out, vocabulary, neighborhood, train) if dev else None
    centre = (
        zero_weights(vocabulary)
        if likeness is None
        else starting_weights(likeness.guesses(vocabulary), train, vocabulary)
    )

    sizes = None if neighborhood is None else step_sizes(train, vocabulary, centre)
    rounds = LEVELLING_ROUNDS if neighborhood == "length" and likeness is None else 0

    def trial(smoothing: float) -> Trial:
        theta: Floats
        if sizes is None:
            [(_, theta)] = deque(em_steps(objective, smoothing), maxlen=1)
        else:
            theta = contrast(objective, smoothing, centre, sizes, rounds)
        trigrams = split_weights(theta, vocabulary)[0]
        weights = dict(zip(vocabulary.features, theta[trigrams.size :].tolist(), strict=True))
        tagger = InducedTagger(dictionary, trigrams, weights, {**settings, "smoothing": smoothing})
        return Trial(tagger, dev_objective(theta)[0] if dev_objective else 0.0)

    one_each = optional_module("threadpoolctl", "induce").threadpool_limits(1, "blas")
    with one_each, ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(trial, smoothings))


def selected(candidates: Iterable[Trial]) -> InducedTagger:
    return max(candidates, key=lambda trial: trial.objective).tagger


def sentences_of(texts: Any, dictionary: TagDictionary, name: str = "text") -> list[list[str]]:
    found = [x for text in split_texts(texts, dictionary.splitter) for x in text.sentences]
    words = sum(map(len, found))
    if not words:
        raise ValueError(f"The {name} is empty: it has no word.")
    if words > MAX_WORDS:
        raise ValueError(f"The {name} has {words:,} words, and the limit is {MAX_WORDS:,}. Use a part of it.")
    return found


def induce(
    texts: str | Iterable[Any],
    dictionary: Words | str | os.PathLike[str],
    *,
    method: str = "length",
    spelling: bool | None = None,
    smoothing: float | None = None,
    dev: str | Iterable[Any] | None = None,
    encoder: str | os.PathLike[str] | BertForNeighborTokenCopy | None = DEFAULT_ENCODER,
    progress: bool = True,
) -> InducedTagger:
    """Learn a tagger from `texts`, which are as `tag` takes them.

    Args:
        dictionary: The tags that each word may take, or a file that `read_dictionary` reads.
        method: A neighborhood, or "em" for an HMM.
        spelling: Use suffixes, capitals, hyphens and digits. By default, if the dictionary lacks 1% of the words.
        smoothing: σ² (`math.inf` for none), or EM's λ. By default it is selected by the objective on `dev`.
        dev: More unlabelled text. By default a part of `texts` is held out for selecting, and then trained on.
        encoder: It gives the weights to start from. With None, or under EM, they start at 0, as in the paper.
    """
    check_choice("method", method, METHODS)
    if smoothing is not None and (smoothing != math.inf or method == "em"):
        check_number("smoothing", smoothing, 0 if method == "em" else 1e-6)
    if spelling and method == "em":
        raise ValueError("An HMM has no spelling features. Choose a neighborhood as the method.")
    tags = TagDictionary(dictionary if isinstance(dictionary, Mapping) else read_dictionary(dictionary))
    text = sentences_of(texts, tags)
    held_out = [] if dev is None else sentences_of(dev, tags, "dev text")
    words, listed = sum(map(len, text)), sum(bool(tags.listed(word)) for x in text for word in x)
    if not listed:
        raise ValueError(f"The dictionary lists no word of the text. Its words are such as {next(iter(tags.words))!r}.")
    logger.info(
        "The dictionary lists %.0f%% of the %s words in %s sentence(s).",
        100 * listed / words,
        f"{words:,}",
        f"{len(text):,}",
    )
    if spelling is None:
        spelling = method != "em" and words - listed > _UNLISTED_FOR_SPELLING * words
    settings: dict[str, Any] = {"method": method, "spelling": spelling, "encoder": None}

    likeness = None
    if encoder is not None and method != "em":
        if isinstance(encoder, str | os.PathLike):
            encoder = BertForNeighborTokenCopy.from_encoder(encoder, primer=False)
        likeness = Likeness(encoder, text[:: sampling_step(text)], progress)
        settings["encoder"] = encoder.config.encoder_name

    grid = ADDED_COUNTS if method == "em" else VARIANCES
    if smoothing is None and held_out:
        return selected(trials(text, held_out, tags, settings, grid, likeness))
    if smoothing is None and len(text) >= _FEWEST_TO_SELECT:
        step = max(5, words // DEV_WORDS)
        rest = [x for i, x in enumerate(text) if i % step]
        smoothing = selected(trials(rest, text[::step], tags, settings, grid, likeness)).settings["smoothing"]
    return selected(trials(text, [], tags, settings, [1.0 if smoothing is None else smoothing], likeness))
