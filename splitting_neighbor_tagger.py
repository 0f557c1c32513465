"""Raw text → words → sentences, as offsets into the caller's string."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

Offsets = tuple[int, int]

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_BLANK = r"\s\p{Cc}\p{Cf}"
_TITLES = "Mr|Mrs|Ms|Dr|Prof|Sr|Jr|St|Mt|Ft|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt|vs|cf|Nr|bzw|ca|Fig"
_ABBREVIATIONS = "Inc|Corp|Co|Ltd|Bros|etc|al|Jan|Feb|Aug|Sept|Oct|Nov|Dec|Calif|Ave|Ph\\.D"
_WORD = regex.compile(
    rf"""(?V1)
    (?: https?:// | www\. ) [^{_BLANK}<>"()\[\]{UNSPACED}]* [\w/]        # a web address
    | \w[\w.+\-]{{0,63}}+ @ [a-zA-Z0-9\-]+ (?: \.[a-zA-Z0-9\-]+ )+         # an email address
    | (?: (?:[\p{{Lu}}\p{{Ll}}]\.){{2,8}} | (?:\p{{Lu}}|{_TITLES}|{_ABBREVIATIONS})\. ) (?!{_LETTER}|\.\.)
    | (?<= (?:\A|[\r\n]) [ \t]{{0,8}} ) \d{{1,3}}\. (?=[ \t]+\S)              # the number of a list item
    | (?<={_LETTER}) (?i: ['’](?:s|re|ve|ll|d|m) | n['’]t ) (?!{_LETTER})  # a clitic
    | (?: (?<!\w) [@\#] (?=\p{{L}}) | (?<!\S) [+\-]? \.? (?=\d) )? {_LETTER}
      (?: (?! (?i:n['’]t) (?!{_LETTER}) ) {_LETTER}
        | (?: [\-_&] | ['’] (?! (?i:s|re|ve|ll|d|m) (?!{_LETTER}) ) ) (?={_LETTER})
        | \. (?= [\p{{Ll}}\d] | \p{{Lu}} (?!\p{{Ll}}) )
        | (?<=\d) [,:/] (?=\d)
      )*+
    | \.{{2,}} | -{{2,}}
    | [^{_BLANK}]
    """,
    regex.VERBOSE,
)
_GRAPHEME = regex.compile(r"\X")
_SPACE = regex.compile(r"\s")
_VISIBLE = regex.compile(rf"[^{_BLANK}]")
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_HYPHEN = regex.compile(r"(?<=\w)-(?=\w)")
_MAY_END = regex.compile(rf"[\p{{Sentence_Terminal}}…]|\.{{2,}}|(?:(?:\w\.){{2,}}|(?:{_ABBREVIATIONS})\.)")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\p{Pi}\"'\p{Sentence_Terminal}]")
_OPENING_WORDS = frozenset(
    ["The", "A", "An", "He", "She", "It", "They", "We", "I", "But", "In", "This", "That", "There"]
)
_LONGEST_CUT_WORD = 64
PARAGRAPH = regex.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]|[\f\u2029]")


def graphemes(text: str) -> tuple[str, Sequence[int]]:
    """One character to stand for each grapheme of `text`, and the offsets of the graphemes' edges."""
    if text.isascii():
        return text, range(len(text) + 1)
    clusters = _GRAPHEME.findall(text)
    bases = "".join(c[-1] if len(c) == 1 or c == "\r\n" else " " if _SPACE.search(c) else c[0] for c in clusters)
    return bases, list(accumulate(map(len, clusters), initial=0))


def is_blank(text: str) -> bool:
    """Whether `text` holds nothing but spaces and invisible characters."""
    return _VISIBLE.search(text) is None


def is_unspaced(word: str) -> bool:
    """Whether `word` starts in a script that is written without spaces."""
    return not word.isascii() and _IS_UNSPACED.match(word) is not None


@lru_cache(maxsize=4096)
def _character_class(character: str) -> str:
    if character.isdigit():
        return "0"
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return character


def _joints(word: str) -> dict[int, str]:
    """Each place in `word` where the kind of character changes, with the shape up to it: "a0" before "600mg"."""
    joints, shape = {}, ""
    for at, character in enumerate(word[:_LONGEST_CUT_WORD]):
        if (kind := _character_class(character)) != shape[-1:]:
            shape += kind
            if at and shape[-2:] != "Aa":
                joints[at] = shape.replace("Aa", "a")
    return joints


@dataclass(frozen=True)
class Splitter:
    """Splits text into words, much as treebanks do, with the habits that `learn` finds in a memory.

    Attributes:
        keeps_hyphens: Whether "London-based" is one word.
        whole: Words that the rules would split and the examples do not, such as "C++".
        joints: The `_joints` at which examples' spans start or end inside a word.
        prefixes: Text that stood directly before a span, in the same word and script.
        suffixes: The same, after a span.
        cuts: Where examples cut particular words.
    """

    keeps_hyphens: bool = False
    whole: frozenset[str] = frozenset()
    joints: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    cuts: frozenset[tuple[str, int]] = frozenset()

    def words(self, text: str) -> list[Offsets]:
        """The offsets of each word. No word holds a space or cuts a grapheme."""
        bases, edges = graphemes(text)
        words = []
        for match in _WORD.finditer(bases):
            start, end = match.span()
            if end - start > 1 and (cuts := self._inner_cuts(match.group())):
                points = sorted({start, end, *(start + at for at in cuts)})
                words += [(edges[a], edges[b]) for a, b in pairwise(points)]
            else:
                words.append((edges[start], edges[end]))
        return self._rejoin(text, words) if self.whole else words

    def _inner_cuts(self, word: str) -> list[int]:
        points = []
        if "-" in word and not self.keeps_hyphens and "@" not in word and "/" not in word:
            points += [at for hyphen in _HYPHEN.finditer(word) for at in hyphen.span()]
        if self.cuts:
            points += [at for at, joint in _joints(word).items() if joint in self.joints]
            points += [at for at in range(1, min(len(word), _LONGEST_CUT_WORD)) if (word, at) in self.cuts]
            points += [len(prefix) for prefix in self.prefixes if word.startswith(prefix)][:1]
            points += [len(word) - len(suffix) for suffix in self.suffixes if word.endswith(suffix)][:1]
            # A cut beside a hyphen frees the hyphen, as in the example that it was learned from.
            points += [at + 1 for at in points if word[at : at + 1] == "-"]
            points += [at - 1 for at in points if at and word[at - 1] == "-"]
        return points

    def _rejoin(self, text: str, words: list[Offsets]) -> list[Offsets]:
        joined, i = [], 0
        while i < len(words):
            last = reach = i
            while reach + 1 < len(words) and reach < i + 8 and words[reach][1] == words[reach + 1][0]:
                reach += 1
                if text[words[i][0] : words[reach][1]] in self.whole:
                    last = reach
            joined.append((words[i][0], words[last][1]))
            i = last + 1
        return joined

    @classmethod
    def keeping(cls, words: Iterable[str]) -> "Splitter":
        """The rules, but with these words left whole."""
        counts, rules = Counter(iter(words)), cls()
        return cls(whole=frozenset(word for word in counts if _is_kept_whole(word, counts, rules)))

    @classmethod
    def learn(cls, texts: Iterable[tuple[str, Sequence[Offsets], Sequence[Offsets]]]) -> "Splitter":
        """Find the habits of examples, each given as its text, its words and its spans."""
        counts: Counter[str] = Counter()
        cuts: Counter[tuple[str, int, bool, bool]] = Counter()
        loose_hyphens = 0
        for text, offsets, spans in texts:
            words = [text[start:end] for start, end in offsets]
            counts.update(words)
            if "-" in words:
                loose_hyphens += sum(a == "-" and b.islower() for a, b in pairwise(words))
            cuts.update(_span_cuts(text, offsets, spans))
        joints: Counter[str] = Counter()
        prefixes: Counter[str] = Counter()
        suffixes: Counter[str] = Counter()
        for word, at, starts_span, ends_span in cuts:
            if joint := _joints(word).get(at):
                joints[joint] += 1
            elif not ends_span and len(word[:at].encode(errors="replace")) > 2:
                prefixes[word[:at]] += 1
            elif not starts_span and len(word[at:].encode(errors="replace")) > 2:
                suffixes[word[at:]] += 1

        def habits(cut: Counter[str], within: Callable[[str], Iterable[str]]) -> tuple[str, ...]:
            """One sloppy span must not change how a memory splits words, so cuts compete with words left whole."""
            whole = Counter(kind for word in counts for kind in within(word) if kind in cut) if cut else cut
            return tuple(sorted((kind for kind in cut if 10 * cut[kind] > whole[kind]), key=lambda k: (-len(k), k)))

        def edges(word: str) -> range:
            return range(1, min(len(word), _LONGEST_CUT_WORD))

        hyphenated = sum(n for word, n in counts.items() if "-" in word and _HYPHEN.search(word))
        rules = cls(keeps_hyphens=hyphenated > loose_hyphens)
        return cls(
            keeps_hyphens=rules.keeps_hyphens,
            whole=frozenset(word for word in counts if _is_kept_whole(word, counts, rules)),
            joints=frozenset(habits(joints, lambda word: _joints(word).values())),
            prefixes=habits(prefixes, lambda word: (word[:at] for at in edges(word))),
            suffixes=habits(suffixes, lambda word: (word[-at:] for at in edges(word))),
            cuts=frozenset((word, at) for word, at, _, _ in cuts),
        )


def _span_cuts(text: str, words: Sequence[Offsets], spans: Sequence[Offsets]) -> Iterator[tuple[str, int, bool, bool]]:
    """Each word of the rules inside which a span starts or ends: the word, the place, and which of the two it does."""
    starts, ends = {start for start, _ in spans}, {end for _, end in spans}
    points = [at for (_, at), (start, _) in pairwise(words) if at == start and (at in starts or at in ends)]
    by_rule = Splitter(keeps_hyphens=True).words(text) if points else []
    for at in points:
        before = bisect_left(by_rule, (at,)) - 1
        if before >= 0 and at < by_rule[before][1]:
            start, end = by_rule[before]
            yield text[start:end], at - start, at in starts, at in ends


def _is_kept_whole(word: str, counts: Counter[str], rules: Splitter) -> bool:
    """Whether `word` is a real word that `rules` would split, and not "Paris." with its full stop stuck on."""
    if word.isascii() and word.isalnum():
        return False
    parts = [word[start:end] for start, end in rules.words(word)]
    if len(parts) == 2 and parts[1] in ".,;:!?)\"'" and parts[0][-1].isalnum():
        return counts[word] > max(1, counts[parts[0]]) and not word[0].isdigit()
    return len(parts) > 1


def sentences(text: str, words: Sequence[Offsets], keep_together: Iterable[Offsets] = ()) -> list[Offsets]:
    """Group words into sentences, as ranges of word indices. None ends inside a range of `keep_together`."""
    forbidden = {i for start, end in keep_together for i in range(start + 1, end)}
    starts = [0]
    ending = ""  # the mark that may end the current sentence
    for i, ((start, end), (next_start, next_end)) in enumerate(pairwise(words), start=1):
        word, gap, following = text[start:end], text[end:next_start], text[next_start:next_end]
        if not word[-1:].isalnum() and _MAY_END.fullmatch(word):
            ending = word
        elif ending and not (_CLOSER.fullmatch(word) and text[start - 1 : start].strip()):
            ending = ""
        if gap not in ("", " ") and PARAGRAPH.search(gap):
            breaks = True
        elif not ending:  # one line break is not enough: hard-wrapped text breaks names across lines
            breaks = False
        elif ending[0].isalnum():  # an abbreviation
            breaks = following in _OPENING_WORDS
        elif not gap:
            breaks = not ending.isascii() and ending != "…" and not _CLOSER.fullmatch(following)
        else:
            breaks = gap != " " or not (following[0].islower() or following in ",;:)]")
        if breaks and i not in forbidden:
            starts.append(i)
            ending = ""
    return list(pairwise([*starts, len(words)])) if words else []


def join_words(words: Sequence[str]) -> tuple[str, list[Offsets]]:
    """The text of pre-split words, with one space between them, and each word's offsets."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return " ".join(words), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
