"""Model settings and decode options."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from transformers import PretrainedConfig

from .values_neighbor_tagger import BACKENDS, check_choice, check_names, check_number

DEFAULT_ENCODER = "dslim/bert-base-NER"

# A preset is a set of values for the one code path.
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "layers": [-1],
        "word_pooling": "first",
        "similarity": "dot",
        "scale": 1.0,
        "background": None,
        "softening": 1.0,
        "crowding": 0.0,
        "opening_weight": 1.0,
        "balance": 0.0,
        "retrieval": "sentence",
        "well_formed": False,
        "primer": False,
    },
}


@dataclass(frozen=True)
class DecodeOptions:
    """How marginals become tags. The config holds the defaults, and any call can override them."""

    decode: str = "marginal"
    segment_cost: float = 0.4
    num_neighbors: int = 100
    well_formed: bool = True
    min_score: float = 0.0

    def __post_init__(self) -> None:
        check_choice("decode", self.decode, ("marginal", "dp"))
        check_number("segment_cost", self.segment_cost, 0)
        check_number("num_neighbors", self.num_neighbors, 1, whole=True)
        check_choice("well_formed", self.well_formed, (True, False))
        check_number("min_score", self.min_score, 0, 1)


@dataclass(frozen=True)
class Metric:
    """How vectors become marginals and scores. The config holds each setting under the same name.

    Attributes:
        scale: What a similarity is multiplied by before the softmax.
        background: O also gets the weight of one word this similar, so that a word unlike every example is O.
        softening: Scores come from the marginals raised to 1 / `softening`, which are better calibrated.
        crowding: In a small memory of spans, a stored word loses this much of its cosine with its nearest fellows.
        opening_weight: There, what the first word of a stored span weighs, beside any other word.
        balance: There, a labelled word's weight is divided by how common its label is, to this power.
        retrieval: Find neighbors by "word", or by "sentence" mean.
        fitted_labels: Not a setting: the labels that the memory had when it was adapted, if it was.
    """

    scale: float = 25.0
    background: float | None = 0.25
    softening: float = 1.0
    crowding: float = 0.5
    opening_weight: float = 0.2
    balance: float = 0.0
    retrieval: str = "word"
    fitted_labels: frozenset[str] | None = None

    def __post_init__(self) -> None:
        check_number("scale", self.scale, 1e-6)
        check_number("background", self.background or 0, -1, 1)
        check_number("softening", self.softening, 0.1, 100)
        check_number("crowding", self.crowding, 0, 1)
        check_number("opening_weight", self.opening_weight, 1e-6)
        check_number("balance", self.balance, 0, 1)
        check_choice("retrieval", self.retrieval, ("word", "sentence"))


DECODE_OPTIONS = tuple(field.name for field in fields(DecodeOptions))
_METRIC_SETTINGS = {name: value for name, value in vars(Metric()).items() if name != "fitted_labels"}

# The settings that a word's vector depends on, with their defaults.
VECTOR_SETTINGS: dict[str, Any] = {
    "layers": None,
    "word_pooling": "mean",
    "similarity": "cosine",
    "width": 256,
    "window_size": 128,
    "stride": 32,
    "backend": "torch",
    "exact_up_to": None,
}
AUTO = "auto"  # the value that `adapt` found or, before that, the default of `Metric` or `DecodeOptions`
DEFAULTS = {
    **VECTOR_SETTINGS,
    **_METRIC_SETTINGS,
    **vars(DecodeOptions()),
    **dict.fromkeys(("background", "softening", "crowding", "balance", "min_score"), AUTO),
    "primer": True,
    "endpoint_evidence": False,
}
SETTINGS = tuple(DEFAULTS)


class NeighborTaggerConfig(PretrainedConfig):
    """Settings of a `BertForNeighborTokenCopy`. Those of `Metric` and `DecodeOptions` are attributes too.

    Attributes:
        encoder_config: The wrapped encoder's config, as a dictionary.
        encoder_name: Where the encoder came from.
        fitted: The values that `adapt` found for settings that are "auto", and the "labels" that it saw.
        layers: The encoder layers whose outputs describe a word; 0 is the embeddings.
        word_pooling: "mean" of a word's pieces, or the "first" piece.
        similarity: "cosine" of standardised, projected features, or the "dot" product of raw ones.
        width: Values per word under "cosine".
        window_size: The most word pieces in one encoder input.
        stride: Pieces shared by consecutive windows of a long sentence.
        backend: What runs the encoder: "torch", "bf16", or ONNX Runtime as "onnx" or "int8".
        exact_up_to: The words in a memory past which its vectors are compact and its search is approximate.
            With None, `exact_words` decides.
        primer: Whether the similarity also learns from the package's own labelled sentences.
        endpoint_evidence: Whether a Hub endpoint may quote stored examples to its callers.
    """

    model_type = "neighbor-tagger"
    _auto_class = "AutoConfig"

    def __init__(
        self,
        encoder_config: dict[str, Any] | None = None,
        encoder_name: str | None = None,
        fitted: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        settings = {name: kwargs.pop(name, default) for name, default in DEFAULTS.items()}
        super().__init__(**kwargs)
        self.encoder_config = encoder_config or {}
        self.encoder_name = encoder_name
        self.fitted: dict[str, Any] = dict(fitted or {})
        self.update(settings)

    def check(self) -> None:
        """Refuse settings that no model can run with."""
        check_choice("word_pooling", self.word_pooling, ("mean", "first"))
        check_choice("similarity", self.similarity, ("cosine", "dot"))
        check_number("width", self.width, 2, whole=True)
        check_number("window_size", self.window_size, 8, whole=True)
        check_number("stride", self.stride, 0, self.window_size - 1, whole=True)
        check_choice("backend", self.backend, BACKENDS)
        check_number("exact_up_to", self.exact_words(), 0, whole=True)
        check_choice("primer", self.primer, (True, False))
        check_choice("endpoint_evidence", self.endpoint_evidence, (True, False))
        self.metric()
        self.decode_options()

    def exact_words(self) -> int:
        """Exact search soon takes a tenth of an int8 encoder's time, and there it keeps no result exact."""
        if self.exact_up_to is not None:
            return self.exact_up_to
        return 50_000 if self.backend == "int8" else 300_000

    def metric(self) -> Metric:
        seen = frozenset(self.fitted["labels"]) if "labels" in self.fitted else None
        return Metric(**self._values(_METRIC_SETTINGS), fitted_labels=seen)

    def _values(self, names: Iterable[str], **overrides: Any) -> dict[str, Any]:
        """These settings, with what `adapt` found for "auto". Where it found nothing, a name is left out."""
        values = {}
        for name in names:
            value = getattr(self, name) if overrides.get(name) is None else overrides[name]
            if value != AUTO or DEFAULTS[name] != AUTO:
                values[name] = value
            elif name in self.fitted:
                values[name] = self.fitted[name]
        return values

    def to_saved_dict(self) -> dict[str, Any]:
        """What `config.json` holds, with the entries that let transformers find the code beside it."""
        pipeline = {"impl": "pipeline_neighbor_tagger.NeighborTaggerPipeline", "pt": ["AutoModel"]}
        model = "modeling_neighbor_tagger.BertForNeighborTokenCopy"
        return {
            **{
                name: getattr(self, name)
                for name in ("model_type", "encoder_config", "encoder_name", "fitted", *SETTINGS)
            },
            "architectures": ["BertForNeighborTokenCopy"],
            "auto_map": {
                "AutoConfig": "configuration_neighbor_tagger.NeighborTaggerConfig",
                "AutoModel": model,
                "AutoModelForTokenClassification": model,
            },
            "custom_pipelines": {"token-classification": pipeline, "ner": pipeline},
            "id2label": {str(i): name for i, name in self.id2label.items()},
            "label2id": self.label2id,
        }

    def decode_options(self, **overrides: Any) -> DecodeOptions:
        """The saved decode options, with every override that is not None."""
        check_names(overrides, DECODE_OPTIONS)
        return DecodeOptions(**self._values(DECODE_OPTIONS, **overrides))
