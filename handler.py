# neighbor-tagger rewrites this file on every save. To keep changes of your own, delete this line.
"""The entry of Hub Inference Endpoints, which `neighbor-tagger serve` answers through too.

A request is {"inputs": text or texts, "parameters": {...}}. The reply is a list of {entity_group, score, word, start,
end}, or a list of those lists. The toolkit loads this file by itself, so it imports none of the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transformers import pipeline

MAX_EVIDENCE = 100  # for each span


@dataclass(frozen=True)
class Call:
    """A checked request. `is_single` says that it holds one input, and not a list of them."""

    inputs: list[Any]
    is_single: bool
    parameters: dict[str, Any]


class EndpointHandler:
    """Serves the model in the folder `path`, or the pipeline `tagger`.

    Evidence quotes stored examples, so it is refused unless `evidence` or the model's `endpoint_evidence` allows it.
    """

    def __init__(self, path: str = "", tagger: Any = None, evidence: bool = False) -> None:
        self.tagger = tagger or pipeline("token-classification", model=path, trust_remote_code=True)
        self.evidence = evidence or self.tagger.model.config.endpoint_evidence is True

    def __call__(self, data: Any) -> Any:
        return self.answer([self.parse(data)])[0]

    def parse(self, data: Any) -> Call:
        if not isinstance(data, dict) or not isinstance(data.get("inputs"), str | list | dict):
            raise ValueError(
                'A request is a JSON object such as {"inputs": "The text to tag."}, or with a list of texts.'
            )
        inputs, given = data["inputs"], {} if data.get("parameters") is None else data["parameters"]
        if not isinstance(given, dict):
            raise ValueError('"parameters" must be an object, such as {"decode": "dp"}.')
        parameters = {"aggregation_strategy": "simple", **{k: v for k, v in given.items() if v is not None}}
        if taken := sorted(parameters.keys() & {"inputs", "self"}):
            raise ValueError(f"{taken[0]!r} is not a parameter.")
        if parameters.get("explain") and not self.evidence:
            raise ValueError(
                "This model gives no evidence, which quotes its examples. Its owner can set endpoint_evidence."
            )
        if isinstance(count := parameters.get("max_evidence"), int) and count > MAX_EVIDENCE:
            raise ValueError(f"max_evidence is {count}, and the limit is {MAX_EVIDENCE}.")
        are_words = parameters.pop("is_split_into_words", False) and isinstance(inputs, list)
        is_single = not isinstance(inputs, list) or bool(are_words and inputs and isinstance(inputs[0], str))
        return Call([inputs] if is_single else list(inputs), is_single, parameters)

    def answer(self, calls: Sequence[Call]) -> list[Any]:
        """The reply to each of `calls`, which have the same parameters and are tagged together."""
        rows = iter(self.tagger([item for call in calls for item in call.inputs], **calls[0].parameters))
        return [next(rows) if call.is_single else [next(rows) for _ in call.inputs] for call in calls]
