"""Any Hugging Face encoder → the part of it that the tagger runs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PretrainedConfig
from transformers.utils import logging as transformers_logging

from .configuration_neighbor_tagger import NeighborTaggerConfig
from .linear_neighbor_tagger import use_fast_linear
from .processing_neighbor_tagger import Processor

_UNUSED_KEYS = ("id2label", "label2id", "_num_labels", "architectures", "_name_or_path", "dtype", "torch_dtype")


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without the report on weights that the tagger leaves out on purpose, or a bar for loading them."""
    verbosity, had_bars = transformers_logging.get_verbosity(), transformers_logging._tqdm_active
    transformers_logging.set_verbosity_error()
    transformers_logging._tqdm_active = False  # the public switch would hide the Hub's download bars too
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging._tqdm_active = had_bars


def load_encoder(
    name: str, config: NeighborTaggerConfig, hub_options: Mapping[str, Any]
) -> tuple[dict[str, Tensor], Processor]:
    """The weights and tokenizer of the encoder `name`, up to the highest layer used. Describes it in `config`."""
    with quiet_transformers():
        if PretrainedConfig.get_config_dict(name, **hub_options)[0].get("model_type") == config.model_type:
            raise ValueError(f"{name} is a neighbor-tagger model, not an encoder. Load it with from_pretrained.")
        whole = AutoConfig.from_pretrained(name, trust_remote_code=False, **hub_options)
        config.encoder_config, config.layers = _cut(whole, config.layers)
        # A folder's path says nothing to those who get the model, and may say too much.
        config.encoder_name = os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name
        processor = Processor.from_tokenizer(AutoTokenizer.from_pretrained(name, **hub_options))
        encoder, report = AutoModel.from_pretrained(
            name, config=_encoder_config(config), output_loading_info=True, **hub_options
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise OSError(f"The encoder {name} has no weights for {missing[0]}.")
    # RoBERTa and its kin number positions from one past the padding id.
    unused = getattr(getattr(encoder, "embeddings", None), "padding_idx", -1) + 1
    positions = getattr(whole, "max_position_embeddings", None) or config.window_size + unused
    config.window_size = min(config.window_size, positions - unused)
    config.stride = min(config.stride, config.window_size // 2)
    return {
        key: value.float() if value.is_floating_point() else value
        for key, value in _without_pooler(encoder).state_dict().items()
    }, processor


def _cut(config: PretrainedConfig, layers: Sequence[int] | None) -> tuple[dict[str, Any], list[int]]:
    """The config of an encoder that ends at the highest of `layers`, and those layers counted from the bottom."""
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers") or not hasattr(config, "vocab_size"):
        raise ValueError(f"A {config.model_type!r} model is not a text encoder such as BERT or RoBERTa.")
    depth = config.num_hidden_layers
    if layers is None:
        layers = [max(1, round(depth * sixths / 6)) for sixths in range(2, 7)]
    if not isinstance(layers, Sequence) or not layers or any(type(i) is not int or abs(i) > depth for i in layers):
        raise ValueError(f"layers must be a list of whole numbers from 0 to {depth} for this encoder, not {layers!r}.")
    chosen = sorted({layer % (depth + 1) for layer in layers})
    fields = {key: value for key, value in config.to_dict().items() if key not in _UNUSED_KEYS}
    kept = fields[config.attribute_map.get("num_hidden_layers", "num_hidden_layers")] = max(1, chosen[-1])
    if fields.get("layer_types"):
        fields["layer_types"] = fields["layer_types"][:kept]
    return fields, chosen


def _encoder_config(config: NeighborTaggerConfig) -> PretrainedConfig:
    return AutoConfig.for_model(**config.encoder_config)


def _without_pooler(encoder: Any) -> nn.Module:
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def build_encoder(config: NeighborTaggerConfig) -> nn.Module:
    """The encoder that `config` describes, with untrained weights."""
    encoder = _without_pooler(AutoModel.from_config(_encoder_config(config)))
    use_fast_linear(encoder)
    return encoder


def layer_states(encoder: nn.Module, layers: Sequence[int], inputs: Tensor, attention_mask: Tensor) -> Sequence[Tensor]:
    """The output [batch, pieces, hidden size] of each of `layers`, for piece ids or their embeddings."""
    given = {"inputs_embeds" if inputs.is_floating_point() else "input_ids": inputs}
    states = encoder(**given, attention_mask=attention_mask, output_hidden_states=True).hidden_states
    return [states[layer] for layer in layers]


def feature_size(config: NeighborTaggerConfig) -> int:
    """How many values describe a word before the projection."""
    return len(config.layers) * _encoder_config(config).hidden_size
