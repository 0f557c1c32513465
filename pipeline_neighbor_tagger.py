"""The transformers pipeline: the stock token-classification one's arguments and keys, through `tag`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby, islice
from typing import Any

from transformers import Pipeline

from .configuration_neighbor_tagger import DECODE_OPTIONS
from .values_neighbor_tagger import brief, check_choice, check_names

_STRATEGIES = ("none", "simple", "first", "average", "max")
_OUTPUT_OPTIONS = ("aggregation_strategy", "ignore_labels")
_TAG_OPTIONS = ("stride", "batch_size", "explain", "max_evidence", *DECODE_OPTIONS)
_STREAMED_AT_ONCE = 256

Entities = list[dict[str, Any]]


class NeighborTaggerPipeline(Pipeline):
    """Tags whole words, so every `aggregation_strategy` but "none" gives the same spans, and no text is too long."""

    _load_tokenizer = False
    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        kwargs["tokenizer"] = kwargs.get("tokenizer") or model.tokenizer
        kwargs.pop("local_files_only", None)
        super().__init__(model, *args, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        check_names(options, ("is_split_into_words", *_OUTPUT_OPTIONS, *_TAG_OPTIONS))
        options = {name: value for name, value in options.items() if value is not None}
        if (strategy := options.get("aggregation_strategy")) is not None:
            options["aggregation_strategy"] = str(getattr(strategy, "value", strategy)).lower()
            check_choice("aggregation_strategy", options["aggregation_strategy"], _STRATEGIES)
        ignored = options.get("ignore_labels", ())
        if not isinstance(ignored, str | list | tuple | set) or not all(isinstance(label, str) for label in ignored):
            raise ValueError(f"ignore_labels must be a list of labels, not {brief(ignored)}.")
        self.model.config.decode_options(**{name: options[name] for name in DECODE_OPTIONS if name in options})
        groups = (("is_split_into_words",), _TAG_OPTIONS, _OUTPUT_OPTIONS)
        split, tag, output = ({name: options[name] for name in names if name in options} for names in groups)
        return split, tag, output

    def __call__(self, inputs: Any, *, num_workers: int | None = None, **options: Any) -> Any:
        """One text gives its entities, a list gives a list of those, and any other iterable an iterator."""
        split, tag, output = self._sanitize_parameters(**options)
        tag = {"batch_size": self._batch_size, **self._forward_params, **tag}
        output = {**self._postprocess_params, **output}

        def run(items: Sequence[Any]) -> list[Entities]:
            return [self.postprocess(result, **output) for result in self._forward(self.preprocess(items), **tag)]

        def stream(items: Iterator[Any]) -> Iterator[Entities]:
            while chunk := list(islice(items, _STREAMED_AT_ONCE)):
                yield from run(chunk)

        if isinstance(inputs, list | tuple):
            is_split = {**self._preprocess_params, **split}.get("is_split_into_words")
            return run([inputs])[0] if is_split and inputs and isinstance(inputs[0], str) else run(inputs)
        if isinstance(inputs, str | Mapping) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            return run([inputs])[0]
        return stream(iter(inputs))

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """The model's own push, which keeps its examples private. The inherited one would publish them."""
        return self.model.push_to_hub(repo_id, **options)

    def save_pretrained(self, save_directory: Any, **options: Any) -> None:
        self.model.save_pretrained(save_directory, **options)

    def preprocess(self, inputs: Any, **_: Any) -> Any:
        return inputs

    def _forward(self, inputs: Any, **options: Any) -> Any:
        return self.model.tag(inputs, **options)

    def postprocess(
        self, result: Any, aggregation_strategy: str = "none", ignore_labels: Sequence[str] = ("O",), **_: Any
    ) -> Entities:
        ignored = {ignore_labels} if isinstance(ignore_labels, str) else set(ignore_labels)
        if aggregation_strategy == "none":
            return [entity for entity in _words(result) if entity["entity"] not in ignored]
        groups = [
            _group(span.label, span.score, result.text, span.start, span.end, span.evidence) for span in result.spans
        ]
        if "O" not in ignored:
            groups = sorted([*groups, *_outside_runs(result)], key=lambda group: group["start"])
        return [group for group in groups if group["entity_group"] not in ignored]


def _with_evidence(entity: dict[str, Any], evidence: Sequence[Any]) -> dict[str, Any]:
    return {**entity, "evidence": [asdict(item) for item in evidence]} if evidence else entity


def _group(label: str, score: float, text: str, start: int, end: int, evidence: Sequence[Any] = ()) -> dict[str, Any]:
    entity = {"entity_group": label, "score": score, "word": text[start:end], "start": start, "end": end}
    return _with_evidence(entity, evidence)


def _words(result: Any) -> Iterator[dict[str, Any]]:
    """One entry per word. `index` counts from 1, as the stock pipeline's does after its opening token."""
    evidence = {span.start: span.evidence for span in result.spans}
    for i, (tag, score, (start, end)) in enumerate(zip(result.tags, result.scores, result.offsets, strict=True)):
        entity = {
            "entity": tag,
            "score": score,
            "index": i + 1,
            "word": result.text[start:end],
            "start": start,
            "end": end,
        }
        yield _with_evidence(entity, result.word_evidence[i] if result.word_evidence else evidence.get(start, ()))


def _outside_runs(result: Any) -> Iterator[dict[str, Any]]:
    starts = {span.start for span in result.spans}
    for outside, run in groupby(_words(result), lambda word: word["entity"] == "O" and word["start"] not in starts):
        words = list(run)
        if outside:
            score = sum(word["score"] for word in words) / len(words)
            yield _group("O", score, result.text, words[0]["start"], words[-1]["end"])
