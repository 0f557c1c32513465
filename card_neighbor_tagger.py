"""The generated model card. It gives labels and counts, and quotes no example."""

import re
from pathlib import PurePath

from .memory_neighbor_tagger import Memory

_BEGIN = b"<!-- neighbor-tagger rewrites this part on every save -->"
_END = b"<!-- end of the part that neighbor-tagger rewrites -->"
_METADATA = b"""---
library_name: transformers
pipeline_tag: token-classification
tags:
- neighbor-tagger
- token-classification
---

"""


def model_card(name: str, encoder_name: str | None, memory: Memory) -> str:
    """The generated part of the card of the model that loads as `name`."""
    spans, holders = memory.counts("spans"), memory.counts("holders")
    unit = "Words" if memory.plain else "Spans"
    rows = "\n".join(f"| {_escape(label)} | {spans[label]:,} | {holders[label]:,} |" for label in sorted(spans))
    return f"""# {_escape(PurePath(name).name)}

A neighbor-tagger model: it tags text by copying tags from the most similar of its {len(memory):,} examples, and
shows which ones. Its encoder is {_escape(encoder_name or "unnamed")}. The files hold those examples word for word.

| Label | {unit} | Examples |
|---|--:|--:|
{rows}

## Use

It needs only `torch` and `transformers`.

```python
from transformers import AutoModel, pipeline

model = AutoModel.from_pretrained({name!r}, trust_remote_code=True)
[result] = model.tag(["Your text here."], explain=True)
for span in result.spans:
    print(span.text, span.label, span.score, span.evidence[0].text)

tagger = pipeline("token-classification", model={name!r}, trust_remote_code=True)
tagger("Your text here.", aggregation_strategy="simple")
```

The method is from Wiseman and Stratos 2019, "Label-Agnostic Sequence Labeling by Copying Nearest Neighbors".
"""


def updated_card(existing: bytes, generated: str) -> bytes:
    """A README with `generated` in place of its generated part. What the owner wrote around that stays."""
    part = b"\n".join([_BEGIN, generated.encode(errors="replace"), _END])
    before, found, rest = existing.partition(_BEGIN)
    if found and _END in rest:
        return before + part + rest.partition(_END)[2]
    return (existing.rstrip() + b"\n\n" if existing.strip() else _METADATA) + part + b"\n"


def _escape(text: str) -> str:
    """Text that stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>|&!#~$]", lambda match: f"&#{ord(match.group())};", text)
