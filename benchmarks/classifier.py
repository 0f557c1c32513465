"""The peer: `AutoModelForTokenClassification`, as it comes or fine-tuned."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

from neighbor_tagger import Example, decode_marginal
from neighbor_tagger.encoders_neighbor_tagger import quiet_transformers
from neighbor_tagger.linear_neighbor_tagger import use_fast_linear
from neighbor_tagger.tags_neighbor_tagger import spans_from_tags, tag_names

EPOCHS, BATCH_SIZE, RATE = 10, 4, 8e-5


class Classifier:
    """With `labels`, the encoder gets a new head for them."""

    def __init__(self, encoder: str, labels: Sequence[str] | None = None) -> None:
        torch.manual_seed(0)
        head = (
            {"id2label": dict(enumerate(tag_names(labels, plain=False))), "ignore_mismatched_sizes": True}
            if labels
            else {}
        )
        with quiet_transformers():
            self.tokenizer = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
            self.model = AutoModelForTokenClassification.from_pretrained(encoder, **head)
        self.names = list(self.model.config.id2label.values())

    def _logits(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """At the first piece of each word. A word with no piece takes the row's first."""
        batch = self.tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt")
        firsts = [
            (row, pieces.start if (pieces := batch.word_to_tokens(row, word)) else 0)
            for row, words in enumerate(sentences)
            for word in range(len(words))
        ]
        return self.model(**batch.to(self.model.device)).logits.cpu()[tuple(torch.tensor(firsts).T)]

    def fine_tune(self, examples: Sequence[Example]) -> None:
        optimizer = torch.optim.AdamW(self.model.train().parameters(), RATE, weight_decay=0, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, 0, EPOCHS * -(-len(examples) // BATCH_SIZE))
        for _ in range(EPOCHS):
            for numbers in torch.randperm(len(examples)).split(BATCH_SIZE):
                batch = [examples[i] for i in numbers]
                targets = torch.tensor([self.names.index(tag) for example in batch for tag in example.tags])
                torch.nn.functional.cross_entropy(self._logits([e.words for e in batch]), targets).backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        use_fast_linear(self.model.eval())  # only to shorten the scoring, which is not timed

    @torch.no_grad()
    def marginals(self, examples: Sequence[Example]) -> list[Tensor]:
        found: dict[int, Tensor] = {}
        for numbers in sorted_batches([len(example.text) for example in examples], 32):
            sentences = [examples[i].words for i in numbers]
            found.update(zip(numbers, self._logits(sentences).softmax(1).split(list(map(len, sentences))), strict=True))
        return [found[i] for i in range(len(examples))]

    def scores(self, examples: Sequence[Example]) -> dict[str, Any]:
        """Span F1 as usually decoded and with well-formed decoding, and the latter's spans in entity-free sentences."""
        marginals = self.marginals(examples)
        scores = {}
        for name, well_formed in (("argmax", False), ("well_formed", True)):
            spans = [spans_from_tags(decode_marginal(m, self.names, well_formed=well_formed)) for m in marginals]
            pairs = [(set(found), set(example.word_spans)) for found, example in zip(spans, examples, strict=True)]
            scores[name] = 200 * sum(len(a & b) for a, b in pairs) / max(1, sum(len(a) + len(b) for a, b in pairs))
        return {**scores, "false_spans": sum(len(found) for found, gold in pairs if not gold)}


def sorted_batches(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[start : start + size] for start in range(0, len(order), size))
