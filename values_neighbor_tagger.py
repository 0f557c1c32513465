"""Checks on single values that users give, and their limits."""

import difflib
import importlib
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

MAX_TEXT_LENGTH = 10_000_000
MAX_LABEL_LENGTH = 200
BACKENDS = ("torch", "bf16", "onnx", "int8")


def clean_label(label: object) -> str:
    """A label without surrounding spaces, or an error."""
    if not isinstance(label, str) or not label.strip():
        raise ValueError(f"a label must be a name, not {brief(label)}")
    label = label.strip()
    if len(label) > MAX_LABEL_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in label):
        raise ValueError(f"the label {brief(label)} must be one line of at most {MAX_LABEL_LENGTH} characters")
    return unicodedata.normalize("NFC", label)


def optional_module(name: str, extra: str | None) -> Any:
    """Import a library that only some features need. `extra` is the extra of this package that installs it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        remedy = f"pip install {'faiss-cpu' if name == 'faiss' else name.partition('.')[0]}"
        remedy += f', or install neighbor-tagger with the extra "{extra}"' if extra else ""
        raise ModuleNotFoundError(f"This needs {name}, which is not installed: {remedy}.", name=name) from error


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}. Split it in parts")


def brief(value: object) -> str:
    """A value as a message quotes it."""
    shown = repr(value[:60] if isinstance(value, str | list) else value)
    return shown if len(shown) <= 60 else shown[:59] + "…"


def lower_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """The fields that have a value, by names in lower case and without stray spaces."""
    return {str(key).strip().lower(): value for key, value in fields.items() if value is not None}


def check_number(name: str, value: object, low: float, high: float = math.inf, *, whole: bool = False) -> None:
    """Refuse a value that is not a finite number from `low` to `high`."""
    kinds = int if whole else (int, float)
    if isinstance(value, bool) or not isinstance(value, kinds) or not low <= value <= high or value == math.inf:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse a value that is not one of `choices`."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_names(given: Mapping[str, object], known: Sequence[str]) -> None:
    """Refuse the first key of `given` that is not a known option."""
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"Unknown option {name!r}.{hint} The options are {', '.join(known)}.")
