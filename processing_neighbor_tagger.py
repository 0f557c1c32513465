"""Words → the encoder's word pieces → windows that fit the encoder."""

import hashlib
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from .splitting_neighbor_tagger import is_unspaced

MAX_WORD_PIECES = 32  # a longer word is described by its first pieces
_MAX_WORD_CHARACTERS = 512
_MAX_CACHED_WORDS = 200_000
_PLAIN_QUOTES = str.maketrans("‘’“”„", '\'\'"""')

Pieces = tuple[int, ...]


@dataclass(frozen=True)
class Window:
    """One encoder input. Its core is words `start` to `end` of a text; the rest is context.

    Attributes:
        pieces: The piece ids of each word, context included.
        lead: How many words of context come before the core.
    """

    pieces: Sequence[Pieces]
    lead: int
    start: int
    end: int


class Processor:
    """Splits words into pieces one word at a time, so that raw and pre-split text reach the encoder alike."""

    def __init__(self, tokenizer_json: str, special_tokens: dict[str, str]) -> None:
        self.tokenizer_json = tokenizer_json
        self.special_tokens = special_tokens
        self.fingerprint = hashlib.sha256(tokenizer_json.encode()).hexdigest()[:16]
        backend = self._backend = Tokenizer.from_str(tokenizer_json)
        backend.no_truncation()
        backend.no_padding()
        probe = backend.encode("a")
        ordinary = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.opening: list[int] = probe.ids[: ordinary[0]]
        self.closing: list[int] = probe.ids[ordinary[-1] + 1 :]
        ids = {name: backend.token_to_id(token) for name, token in special_tokens.items()}
        self.pad_id: int = ids.get("pad_token") or 0
        unknown = ids.get("unk_token")
        self.unknown_id: int = self.pad_id if unknown is None else unknown
        self.special_ids = {id for id, token in backend.get_added_tokens_decoder().items() if token.special}
        self._cache: dict[str, Pieces] = {}

    @classmethod
    def from_tokenizer(cls, tokenizer: PreTrainedTokenizerFast) -> "Processor":
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ValueError(f"{type(tokenizer).__name__} is not a fast tokenizer, and the tagger needs one.")
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        backend.no_truncation()
        backend.no_padding()
        special = {name: token for name, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
        return cls(backend.to_str(), special)

    def tokenizer(self) -> PreTrainedTokenizerFast:
        """The tokenizer as transformers wraps it. It has no length limit, since the tagger makes its own windows."""
        return PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(self.tokenizer_json), **self.special_tokens)

    def pieces(self, words: Sequence[str]) -> list[Pieces]:
        """At least one piece for every word."""
        if len(self._cache) > _MAX_CACHED_WORDS:
            self._cache = {}
        cache = self._cache
        return [cache.get(word) or cache.setdefault(word, self._split(word)) for word in words]

    def _split(self, word: str) -> Pieces:
        word = word.strip()[:_MAX_WORD_CHARACTERS]
        if not word.isascii():
            word = unicodedata.normalize("NFC", word.encode(errors="replace").decode()).translate(_PLAIN_QUOTES)
        self._backend.encode_special_tokens = True  # "[SEP]" in a user's text is text
        ids = self._backend.encode(" " + word, add_special_tokens=False).ids
        if len(ids) > 1 and is_unspaced(word) and not self._backend.decode(ids[:1]).strip():
            ids = ids[1:]
        return tuple(self.unknown_id if id in self.special_ids else id for id in ids[:MAX_WORD_PIECES]) or (
            self.unknown_id,
        )

    def windows(self, words: Sequence[str], first: int, size: int, stride: int) -> list[Window]:
        """Cover a sentence with windows of at most `size` pieces, of which neighboring ones share about `stride`.

        Every word is in the core of exactly one. `first` is the index of the sentence's first word in its text.
        """
        room = size - len(self.opening) - len(self.closing)
        pieces = self.pieces(words)
        if sum(map(len, pieces)) <= room:
            return [Window(pieces, 0, first, first + len(words))]
        margin = min(stride, room * 2 // 3) // 2
        pieces = [word[: room - 2 * margin] for word in pieces]
        edges = list(accumulate(map(len, pieces), initial=0))
        windows, start = [], 0
        while start < len(words):
            left = bisect_left(edges, edges[start] - margin)
            right = bisect_right(edges, edges[left] + room) - 1
            end = right if right == len(words) else bisect_right(edges, edges[left] + room - margin) - 1
            windows.append(Window(pieces[left:right], start - left, first + start, first + end))
            start = end
        return windows

    def words_of(self, ids: Sequence[int]) -> tuple[list[str], list[int | None]]:
        """Undo another program's tokenization: the words that `ids` spell, and each piece's word (None if special)."""
        groups: list[list[int]] = []
        owners: list[int | None] = []
        for id in ids:
            if id in self.special_ids and id != self.unknown_id:
                owners.append(None)
                continue
            if not groups or not self._continues(groups[-1][-4:], id):
                groups.append([])
            groups[-1].append(id)
            owners.append(len(groups) - 1)
        return [self._backend.decode(group).strip() for group in groups], owners

    def _continues(self, before: list[int], id: int) -> bool:
        left, both = self._backend.decode(before), self._backend.decode([*before, id])
        if not left.strip() or left.endswith("\ufffd"):  # a bare space marker, or part of a character's bytes
            return self.unknown_id not in before
        added = both[len(left) :]
        return left[-1].isalnum() and (added[:1].isalnum() or added[:1] == "\ufffd") and not is_unspaced(added)
