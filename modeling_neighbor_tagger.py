"""`BertForNeighborTokenCopy`: strings together words → vectors → neighbors → marginals → tags → spans."""

import copy
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_outputs import TokenClassifierOutput

from .adapting_neighbor_tagger import MAX_WORDS, fit
from .auditing_neighbor_tagger import AUDIT_WIDTH, claim_vectors, claims_of, findings
from .backends_neighbor_tagger import CHECKED_EXAMPLES, BackendSlot, Run, training_run
from .batching_neighbor_tagger import Batch
from .card_neighbor_tagger import model_card
from .configuration_neighbor_tagger import (
    DECODE_OPTIONS,
    DEFAULT_ENCODER,
    PRESETS,
    SETTINGS,
    VECTOR_SETTINGS,
    NeighborTaggerConfig,
)
from .editing_neighbor_tagger import labels_of, plan_addition, plan_erasure, plan_rename, select
from .encoders_neighbor_tagger import build_encoder, feature_size, load_encoder, quiet_transformers
from .encoding_neighbor_tagger import Similarity, WordEncoder, progress_bar
from .examples_neighbor_tagger import Example
from .fingerprint_neighbor_tagger import WeightWatch
from .hub_neighbor_tagger import push
from .inputs_neighbor_tagger import Input, example_sentences, given_inputs
from .lessons_neighbor_tagger import Encoded, Lesson, lessons_of, sample_lessons
from .memory_neighbor_tagger import Memory, digest, entry_from_windows
from .primer_neighbor_tagger import primer_examples
from .priming_neighbor_tagger import PRIMING_STEP, prime
from .processing_neighbor_tagger import Processor, Window
from .results_neighbor_tagger import Finding, Result, Results
from .rows_neighbor_tagger import RowOptions, examples_from_rows, rows_of
from .sample_text_neighbor_tagger import SAMPLE_TEXT
from .shards_neighbor_tagger import Entry
from .splitting_neighbor_tagger import Offsets, Splitter
from .state_neighbor_tagger import EditLock, Snapshot, batched_by_size
from .storage_neighbor_tagger import HUB_OPTIONS, Contents, Visit, load, lock, matching_config, save
from .tagging_neighbor_tagger import Request, piece_logits, queries_of, tag_input
from .tags_neighbor_tagger import tag_names
from .values_neighbor_tagger import check_choice, check_names, check_number, clean_label

if TYPE_CHECKING:  # transformers copies a module with the model only if this file itself imports it
    from .cells_neighbor_tagger import CodeSearch  # noqa: F401
    from .copying_neighbor_tagger import Copy  # noqa: F401
    from .decoding_neighbor_tagger import Grammar  # noqa: F401
    from .display_neighbor_tagger import Colours  # noqa: F401
    from .handler import EndpointHandler  # noqa: F401
    from .index_neighbor_tagger import Index  # noqa: F401
    from .linear_neighbor_tagger import FastLinear  # noqa: F401
    from .onnx_neighbor_tagger import OnnxEncoder  # noqa: F401
    from .pipeline_neighbor_tagger import NeighborTaggerPipeline  # noqa: F401
    from .primer_text_neighbor_tagger import PRIMER_TEXT  # noqa: F401
    from .search_neighbor_tagger import Search  # noqa: F401
    from .spans_neighbor_tagger import checked_marks  # noqa: F401
    from .vectors_neighbor_tagger import pack  # noqa: F401

logger = logging.getLogger("neighbor_tagger")

_WORDS_AT_ONCE = 32_000  # sorted by length and encoded together
_SMALL_CALL = 10_000  # characters; for less, reading every weight would take longer than tagging


class BertForNeighborTokenCopy(PreTrainedModel):
    """Tags text by copying tags from similar examples. Start one with `from_encoder` or `from_pretrained`."""

    config_class = NeighborTaggerConfig
    _auto_class = "AutoModel"
    _supports_sdpa = True
    supports_gradient_checkpointing = True

    def __init__(self, config: NeighborTaggerConfig) -> None:
        super().__init__(config)
        config.check()
        self.encoder = build_encoder(config)
        self.similarity = Similarity(feature_size(config), config.width) if config.similarity == "cosine" else None
        self._processor: Processor
        self._snapshot = Snapshot(Memory())
        self._lock = EditLock()
        self._watches = WeightWatch(), WeightWatch()
        self._backends = BackendSlot()
        self._visits: dict[Path, Visit] = {}
        self.post_init()

    def _init_weights(self, module: torch.nn.Module) -> None:
        """Nothing to do: the encoder initialises itself, and `from_encoder` sets the rest."""

    @classmethod
    def from_encoder(
        cls,
        encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
        *,
        preset: str = "default",
        device: str | torch.device | None = None,
        **settings: Any,
    ) -> Self:
        """A model with an empty memory, over the encoder with this Hub name or in this folder.

        `settings` are those of `NeighborTaggerConfig`, decode options, and the Hub's (`revision`, `token`, ...).
        """
        check_choice("preset", preset, tuple(PRESETS))
        check_names(settings, (*SETTINGS, *HUB_OPTIONS))
        hub_options = {name: settings.pop(name) for name in HUB_OPTIONS if name in settings}
        config = NeighborTaggerConfig(**{**PRESETS[preset], **settings})
        config.check()
        weights, processor = load_encoder(os.fspath(encoder), config, hub_options)
        weights = {f"encoder.{name}": tensor for name, tensor in weights.items()}
        if config.similarity == "cosine":
            weights |= Similarity(feature_size(config), config.width).state_dict(prefix="similarity.")
        model = cls._assemble(config, weights, processor, Memory())
        if device is not None:
            model.to(device)
        model._reset_similarity()
        return model

    def _reset_similarity(self, plain: bool = False) -> None:
        self.config.fitted = {}
        if self.similarity is not None:
            self.similarity.load_state_dict(self._new_similarity(self.similarity, plain).state_dict())

    def _suit_similarity(self, plain: bool) -> None:
        """Before a memory's first examples: spans take a primed projection, and plain tags a random one."""
        if self.config.primer and self.similarity is not None and self.similarity.is_primed() == plain:
            self._reset_similarity(plain)

    def _new_similarity(self, like: Similarity, plain: bool) -> Similarity:
        """One that knows no example: its statistics and its projection come from fixed text."""
        similarity, encoder = copy.deepcopy(like), self._word_encoder()
        lines = [[line[a:b] for a, b in Splitter().words(line)] for line in SAMPLE_TEXT.strip().splitlines()]
        windows = [window for words in lines for window in self._windows(words, [(0, len(words))])]
        similarity.reset(torch.cat(encoder.features(windows)))
        if self.config.primer and not plain:  # its kinds of mention would blur parts of speech
            with torch.autocast(self.device.type, enabled=False):
                prime(similarity, Encoded.of(self._lessons(primer_examples()[::PRIMING_STEP]), encoder))
        return similarity

    @classmethod
    def _assemble(
        cls,
        config: NeighborTaggerConfig,
        weights: dict[str, Tensor],
        processor: Processor,
        memory: Memory,
        **options: Any,
    ) -> Self:
        with quiet_transformers():
            model, report = super().from_pretrained(
                None, config=config, state_dict=weights, output_loading_info=True, **options
            )
        if report["missing_keys"]:
            raise OSError(f"The model's weights lack {sorted(report['missing_keys'])[0]}, which its config calls for.")
        model._processor = processor
        model._commit(memory)
        return model

    @property
    def tokenizer(self) -> PreTrainedTokenizerFast:
        """A copy of the encoder's tokenizer."""
        return self._processor.tokenizer()

    @tokenizer.setter
    def tokenizer(self, tokenizer: PreTrainedTokenizerFast) -> None:
        self._processor = Processor.from_tokenizer(tokenizer)

    @property
    def backend(self) -> str:
        """The back end that runs: `config.backend`, or "torch" if that fails its check on this machine."""
        with self._lock:
            self._fingerprint(thorough=False)
            return self._backends.current.name

    # The memory

    @property
    def labels(self) -> list[str]:
        """The labels in the memory, sorted."""
        return sorted(self._snapshot.memory.labels)

    @property
    def plain(self) -> bool | None:
        """Whether the memory has a tag for every word, and not spans. None while it is empty."""
        return self._snapshot.memory.plain if self.num_examples else None

    @property
    def num_examples(self) -> int:
        return len(self._snapshot.memory)

    def list_examples(
        self, ids: str | Iterable[str] | None = None, *, label: str | None = None, source: str | None = None
    ) -> list[Example]:
        """The stored examples, in id order: all, or those with these ids, this label and this source or file."""
        return select(self._snapshot.memory, ids, label, source)

    def add_examples(
        self,
        examples: Iterable[Example | Mapping[str, Any] | Result],
        *,
        checked_labels: Iterable[str] | None = None,
        case_sensitive: bool = False,
        adapt: bool = False,
        progress: bool = True,
    ) -> list[str]:
        """Store examples, and return the id of each. For a text that is stored already, the new tags replace the old.

        Args:
            examples: From `read_examples`, a `datasets.Dataset`, or dictionaries with "tokens" and "tags" or with
                "text" and "spans".
            checked_labels: The labels that someone looked for in them. By default the memory's and their own or, if
                all their own are new, those alone.
            case_sensitive: Keep labels that differ only in case apart.
            adapt: Also do what `adapt` does, without encoding the examples twice.
        """
        if isinstance(examples, str | os.PathLike):
            raise ValueError(
                f"add_examples takes examples, not a path or a text: add_examples(read_examples({examples!r}))."
            )
        rows = rows_of([examples] if isinstance(examples, Mapping | Example | Result) else examples)
        with self._lock:
            stored = self._snapshot.memory
            given = examples_from_rows(rows, RowOptions(), self.plain)
            addition = plan_addition(stored, given, checked_labels, case_sensitive)
            if addition.examples and not stored:
                self._suit_similarity(addition.examples[0].plain)
            if adapt:
                self._adapt({**stored, **{example.id: example for example in addition.examples}}, 0, progress)
            else:
                self._put(addition.examples, progress)
        for level, note in addition.notes:
            logger.log(level, note)
        return [example.id for example in given]

    def remove_examples(
        self, ids: str | Iterable[str] | None = None, *, label: str | None = None, source: str | None = None
    ) -> list[str]:
        """Remove the examples that `list_examples` gives for the same arguments, and return their ids."""
        if ids is None and label is None and source is None:
            raise ValueError("Say which examples to remove: give ids, label= or source=.")
        with self._lock:
            removed = [example.id for example in self.list_examples(ids, label=label, source=source)]
            self._commit(self._snapshot.memory, remove=removed)
        return removed

    def replace_examples(self, examples: Iterable[Example | Mapping[str, Any] | Result], **options: Any) -> list[str]:
        """Swap the task: `add_examples` into an empty memory. The encoder stays, and what was adapted is forgotten."""
        with self._lock:
            other = copy.copy(self)  # shares the encoder, so that this model changes only if all goes well
            other._modules = {**self._modules, "similarity": copy.deepcopy(self.similarity)}
            other.config, other._snapshot = copy.deepcopy(self.config), Snapshot(Memory())
            other._reset_similarity()
            ids = other.add_examples(examples, **options)
            self.load_state_dict(other.state_dict())
            self.config.fitted = other.config.fitted
            self._commit(other._snapshot.memory)
        return ids

    def rename_label(self, old: str, new: str) -> None:
        """Rename a label in every example. If `new` exists, the two become one."""
        with self._lock:
            self._put(plan_rename(self._snapshot.memory, old, new))
            if old in (seen := self.config.fitted.get("labels", ())):
                self.config.fitted = {**self.config.fitted, "labels": sorted({*seen} - {old} | {clean_label(new)})}

    def remove_label(self, label: str) -> None:
        """Erase a label's spans. The examples stay, with their other labels."""
        with self._lock:
            self._put(plan_erasure(self._snapshot.memory, label))

    def _put(self, examples: Sequence[Example], progress: bool = True) -> None:
        """Store `examples`, encoding only those whose words and sentences are not stored as they are."""
        memory = self._fresh(examples=examples).memory
        entries, new = [], []
        for example in examples:
            old = memory.entry(example.id)
            if (
                old
                and old.example.offsets == example.offsets
                and example_sentences(old.example) == example_sentences(example)
            ):
                entries.append(Entry(example, old.edges, old.vectors))
            else:
                new.append(example)
        self._commit(memory, [*entries, *self._encode(new, self._backend_encoder(), progress)])

    def _commit(self, memory: Memory, put: Sequence[Entry] = (), remove: Sequence[str] = ()) -> None:
        """Make `memory`, with these edits, the model's."""
        if put or remove:
            words = memory.words + sum(entry.edges[-1] for entry in put if entry.example.id not in memory)
            memory = memory.edited(put, remove, compact=words > self.config.exact_words())
        names = tag_names(sorted(memory.labels), memory.plain)
        self.config.id2label = dict(enumerate(names))
        self.config.label2id = {name: i for i, name in enumerate(names)}
        self._snapshot = Snapshot(memory, self.config.exact_words(), self.device)

    def _encode(self, examples: Iterable[Example], encoder: WordEncoder, progress: bool = True) -> list[Entry]:
        ordered = sorted(examples, key=lambda example: example.id)
        encoded = zip(ordered, self._vectors(ordered, encoder, progress), strict=True)
        return [entry_from_windows(example, vectors, self.similarity is not None) for example, vectors in encoded]

    def _vectors(self, examples: Sequence[Example], encoder: WordEncoder, progress: bool) -> Iterator[list[Tensor]]:
        """For each example, the vectors of each of its windows."""
        with progress_bar(sum(len(example.offsets) for example in examples), "Encoding", progress) as bar:
            for batch in batched_by_size(examples, lambda example: len(example.offsets), _WORDS_AT_ONCE):
                windows = [self._windows(example.words, example_sentences(example)) for example in batch]
                vectors = iter(encoder.vectors([window for own in windows for window in own], bar=bar))
                yield from (list(islice(vectors, len(own))) for own in windows)

    def _fingerprint(self, thorough: bool = True, examples: Iterable[Example] = ()) -> str:
        """Of all that a word's vector depends on. The back end is first checked, on `examples` or the memory's."""
        self.config.check()
        parts = (self.encoder, self.similarity)
        weights = [
            part and watch.checksum(part, thorough=thorough) for part, watch in zip(parts, self._watches, strict=True)
        ]
        backend = self._backends.get(self.config, self.encoder, str(weights[0]))
        if backend.agreement is None:
            sample = list(islice(chain(examples, self._snapshot.memory.examples()), CHECKED_EXAMPLES))
            if windows := [lesson.window for lesson in self._lessons(sample)][:CHECKED_EXAMPLES]:
                backend.judge(*(torch.cat(self._word_encoder(run).vectors(windows)) for run in (backend.run, None)))
        settings = [getattr(self.config, name) for name in VECTOR_SETTINGS]
        return digest(json.dumps([weights, backend.name, self._processor.fingerprint, settings]).encode())

    def _fresh(self, thorough: bool = True, examples: Iterable[Example] = ()) -> Snapshot:
        """The memory, encoded again first if the weights, the tokenizer or the settings have changed."""
        with self._lock:
            memory, fingerprint = self._snapshot.memory, self._fingerprint(thorough, examples)
            if memory.encoded_with != fingerprint:
                if memory.shards:
                    logger.info("The weights or settings have changed: encoding the memory again.")
                entries = self._encode(memory.examples(), self._backend_encoder())
                self._commit(Memory(encoded_with=fingerprint), entries)
            elif memory.words <= self.config.exact_words() and (rounded := memory.compact_examples()):
                self._commit(memory, self._encode(rounded, self._backend_encoder()))  # it is no longer large
            elif self._snapshot.device != self.device:
                self._commit(memory)
            return self._snapshot

    def _word_encoder(self, run: Run | None = None) -> WordEncoder:
        """Over the exact encoder, unless `run` takes its place."""
        return WordEncoder(self.config, self.encoder, self.similarity, self._processor, run)

    def _backend_encoder(self) -> WordEncoder:
        """Over the back end of the latest `_fingerprint`."""
        return self._word_encoder(self._backends.current.run)

    def _seeded_encoder(self, width: int) -> WordEncoder:
        """The same, with a random projection of this width, which neither the primer nor `adapt` has shaped."""
        encoder = self._backend_encoder()
        encoder.similarity = self.similarity and self.similarity.widened(width)
        return encoder

    def _windows(self, words: Sequence[str], sentences: Iterable[Offsets], stride: int | None = None) -> list[Window]:
        size, stride = self.config.window_size, self.config.stride if stride is None else stride
        return [w for start, end in sentences for w in self._processor.windows(words[start:end], start, size, stride)]

    # Teaching

    def adapt(self, *, seed: int = 0, progress: bool = True) -> None:
        """Fit the similarity to this memory, with the encoder frozen. Tags are still only copied from examples."""
        check_number("seed", seed, 0, 2**32, whole=True)
        with self._lock:
            self._adapt(self._snapshot.memory, seed, progress)

    def _lessons(self, examples: Iterable[Example]) -> list[Lesson]:
        return [lesson for e in examples for lesson in lessons_of(e, self._windows(e.words, example_sentences(e)))]

    @property
    def is_adapted(self) -> bool:
        return bool(self.config.fitted)

    @torch.no_grad()
    def _adapt(
        self, by_id: Mapping[str, Example], seed: int, progress: bool, encode: Callable[..., list[Entry]] | None = None
    ) -> None:
        """Fit to these examples and make them the memory. Nothing changes before all of them are encoded."""
        if self.similarity is None:
            raise ValueError("This model compares the encoder's raw vectors, so it has no similarity to adapt.")
        if not by_id:
            raise ValueError("The memory is empty, so there is nothing to adapt to. Add examples first.")
        examples = [by_id[id] for id in sorted(by_id)]
        self._fingerprint(examples=examples)
        lessons = sample_lessons(self._lessons(examples), MAX_WORDS)
        is_few, plain = sum(len(example.offsets) for example in examples) < MAX_WORDS, examples[0].plain
        primer = self._lessons(primer_examples()) if self.config.primer and is_few and not plain else []
        encoder = self._backend_encoder()
        with progress_bar(sum(len(lesson.tags) for lesson in (*lessons, *primer)), "Encoding", progress) as bar:
            own, others = (Encoded.of(part, encoder, bar) for part in (lessons, primer))
        with torch.autocast(self.device.type, enabled=False):
            fitted = fit(self.similarity, own, others if primer else None, seed, progress)
        if fitted is None:  # what an earlier memory taught must still go
            fitted = self._new_similarity(self.similarity, plain) if self.is_adapted else self.similarity, {}
        encoder.similarity, settings = fitted
        entries = (encode or self._encode)(examples, encoder, progress)
        self.similarity.load_state_dict(encoder.similarity.state_dict())
        self.config.fitted = settings and {**settings, "labels": sorted(labels_of(examples))}
        self._commit(Memory(encoded_with=self._fingerprint()), entries)

    @torch.no_grad()
    def audit(self, limit: int | None = 20, *, max_evidence: int = 3, progress: bool = False) -> list[Finding]:
        """The stored spans and words most likely to be mislabelled, each with the examples that disagree."""
        check_number("limit", 1 if limit is None else limit, 1, whole=True)
        with self._lock:
            snapshot = self._fresh()
            options = self.config.decode_options(well_formed=True)
            request = Request(snapshot.index, options, self.config.metric(), max_evidence=max_evidence)
            claims = claims_of(request, snapshot.search)
            encoded = self._vectors(self.list_examples(), self._seeded_encoder(AUDIT_WIDTH), progress)
            return findings(request, claims, claim_vectors(claims, map(torch.cat, encoded)), limit) if claims else []

    def with_encoder(self, encoder: str | os.PathLike[str], *, adapt: bool | None = None, **settings: Any) -> Self:
        """A new model with this memory and these decode options over another encoder; adapted, if this one is."""
        defaults = {"device": self.device, "preset": "default" if self.similarity is not None else "paper"}
        defaults |= {"primer": self.config.primer} if self.similarity is not None else {}
        defaults |= {name: getattr(self.config, name) for name in DECODE_OPTIONS}
        moved = self.from_encoder(encoder, **{**defaults, **settings})
        adapt = self.is_adapted and moved.similarity is not None if adapt is None else adapt
        examples = self.list_examples()
        moved.add_examples(examples, case_sensitive=True, adapt=adapt and bool(examples))
        moved._visits = dict(self._visits)
        return moved

    # Tagging

    @overload
    def tag(self, inputs: str, **options: Any) -> Result: ...
    @overload
    def tag(
        self, inputs: Iterable[str | Sequence[str] | Mapping[str, Any] | Example], **options: Any
    ) -> list[Result]: ...
    def tag(
        self,
        inputs: Any,
        *,
        explain: bool | str = False,
        max_evidence: int = 3,
        batch_size: int | None = None,
        stride: int | None = None,
        progress: bool = False,
        marginals: bool = False,
        **decode_options: Any,
    ) -> Result | list[Result]:
        """Tag each input: a string, a list of words, or a row with "text" or "tokens". A lone string gives one result.

        Args:
            explain: True gives evidence for each span, and "words" for every word too.
            max_evidence: How much evidence to give for each.
            batch_size: The most windows in one encoder pass. By default it follows their length.
            stride: Pieces shared by consecutive windows of a long sentence.
            marginals: Also give each word's probabilities over `config.id2label`.
            decode_options: Any of `DecodeOptions`, in place of the saved default.
        """
        options = self.config.decode_options(**decode_options)
        check_choice("explain", explain, (False, True, "words"))
        check_number("max_evidence", max_evidence, 1, whole=True)
        check_number("batch_size", 1 if batch_size is None else batch_size, 1, whole=True)
        check_number("stride", stride or 0, 0, whole=True)
        given = given_inputs([inputs] if isinstance(inputs, str | Mapping) else inputs)
        with self._lock:  # `adapt` changes the weights and the vectors, and a call must see both old or both new
            snapshot = self._fresh(thorough=sum(len(text) for text, _, _ in given) > _SMALL_CALL)
            request = Request(snapshot.index, options, self.config.metric(), explain, max_evidence, marginals)
            items = [snapshot.splitter.split(*parts) for parts in given]
            results = self._tag(snapshot, request, items, batch_size, stride, progress)
        return results[0] if isinstance(inputs, str) else results

    @torch.no_grad()
    def _tag(
        self,
        snapshot: Snapshot,
        request: Request,
        items: Sequence[Input],
        batch_size: int | None = None,
        stride: int | None = None,
        progress: bool = False,
    ) -> list[Result]:
        windows = (
            window
            for item in items
            for passage in item.passages
            for window in self._windows(item.words, passage.sentences, stride)
        )
        with (
            progress_bar(sum(len(item.words) for item in items), "Tagging", progress) as bar,
            torch.autocast(self.device.type, enabled=False),
        ):
            batches = batched_by_size(windows, lambda window: len(window.pieces), _WORDS_AT_ONCE)
            encoded = (self._backend_encoder().vectors(batch, batch_size, bar) for batch in batches)
            queries = (query for vectors in encoded for query in queries_of(request, snapshot.search, vectors))
            return Results(tag_input(request, item, queries) for item in items)

    def forward(
        self, input_ids: Any = None, attention_mask: Tensor | None = None, batch: Batch | None = None, **others: Any
    ) -> Tensor | TokenClassifierOutput:
        """Logits [batch, pieces, tags] over `config.id2label`, for programs that expect a token classifier.

        For training, `batch` gives the vector of each of its words instead, with gradients.
        """
        if batch is not None:
            [features] = self._word_encoder(training_run(self.encoder, self.config.layers)).pooled([batch])
            return features if self.similarity is None else self.similarity(features, batch.follows)
        if others.get("labels") is not None:
            raise TypeError("A copy tagger's loss needs neighbors. Train it with neighbor_tagger.NeighborTrainer.")
        if not isinstance(input_ids, Tensor):
            raise TypeError("Calling the model takes a tensor of piece ids. To tag text, use model.tag(text).")
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        rows = [self._processor.words_of(ids[kept.bool()].tolist()) for ids, kept in zip(input_ids, mask, strict=True)]
        results = self.tag([words for words, _ in rows])
        logits = torch.zeros(*input_ids.shape, len(self.config.id2label))
        logits[mask.bool().cpu()] = torch.cat(
            [
                piece_logits(self._snapshot.index, result, owners)
                for result, (_, owners) in zip(results, rows, strict=True)
            ]
        )
        return TokenClassifierOutput(logits=logits.to(input_ids.device))

    # Saving and loading

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        state_dict: dict[str, Tensor] | None = None,
        push_to_hub: bool = False,
        encode: bool = True,
        **push_options: Any,
    ) -> None:
        """Write the weights, tokenizer, memory, decode options, code and model card, whole or not at all.

        With `encode=False`, a memory that the weights have left behind is encoded again when it is next used, not now.
        """
        folder = Path(save_directory).resolve()
        if is_main_process:
            with self._lock:
                self._visits[folder] = self._save(folder, folder.name, self._visits.get(folder), state_dict, encode)
            if push_to_hub:
                self.push_to_hub(push_options.pop("repo_id", folder.name), **push_options)

    def _save(
        self,
        folder: Path,
        name: str,
        visit: Visit | None = None,
        state_dict: dict[str, Tensor] | None = None,
        encode: bool = True,
    ) -> Visit:
        memory = (self._fresh() if encode else self._snapshot).memory
        weights: dict[str, dict[str, Tensor]] = {}
        for key, tensor in (state_dict or self.state_dict()).items():
            weights.setdefault(key.partition(".")[0], {})[key] = tensor
        contents = Contents(self.config.to_saved_dict(), weights, self._processor, memory, self._backends.graphs)
        return save(folder, contents, model_card(name, self.config.encoder_name, memory), visit)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model to a private repository. A public one is refused unless `private=False`.

        `options` are `private`, `token`, `revision`, `commit_message`, `commit_description` and `create_pr`.
        """
        with self._lock:
            return push(self._save, repo_id, **options)

    @classmethod
    def from_pretrained(
        cls, name: str | os.PathLike[str], *, config: NeighborTaggerConfig | None = None, **options: Any
    ) -> Self:
        """Load a folder or a Hub repository. `options` may hold decode options, the Hub's, `dtype` and `device_map`."""
        name = os.fspath(name)
        hub_options = {key: options.pop(key) for key in HUB_OPTIONS if key in options}
        contents, visit = load(name, hub_options)
        config = matching_config(contents, config, name, hub_options)
        config.update({key: options.pop(key) for key in SETTINGS if key in options})
        placement = {key: options.pop(key) for key in ("dtype", "torch_dtype", "device_map") if key in options}
        ignored = ("trust_remote_code", "adapter_kwargs", "code_revision", "low_cpu_mem_usage", "name_or_path")
        check_names({key: 0 for key in options if key not in ignored and key[0] != "_"}, (*SETTINGS, *HUB_OPTIONS))
        weights = {key: tensor for part in contents.weights.values() for key, tensor in part.items()}
        model = cls._assemble(config, weights, contents.processor, contents.memory, **placement)
        model._backends = BackendSlot(contents.graphs)
        model.name_or_path = model.config.name_or_path = name
        if os.path.isdir(name):
            model._visits[Path(name, hub_options.get("subfolder") or "").resolve()] = visit
        return model

    @classmethod
    @contextmanager
    def editing(cls, folder: str | os.PathLike[str], **options: Any) -> Iterator[Self]:
        """Load `folder`, and save it when the block ends without an error. Other writers wait, so no edit is lost."""
        with lock(Path(folder), must_be_model=True):
            model = cls.from_pretrained(folder, **options)
            yield model
            model.save_pretrained(folder)
