"""Cutting speech into sentences, words and gists."""

import re
import unicodedata

LONGEST_SENTENCE = 180
_FEWEST_WORDS = 3
_STEM = 5

_END = re.compile(
    r"(?<=[.!?…])\s|(?<=[。！？\n])|(?<=\.\.\.)(?=[^\W\d])|\s(?=(?:My|Our|We|Oh|Sorry),? [a-z])"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|dra|st|sr|sra|prof|nr|apt|ave|mt|dott|sig|mme|str|bzw|vs)|(?<![\w'’])[^\W\d]|\b\d\d?(?=\.$))\.$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+|\?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069]+")
_MARKUP = str.maketrans({**dict.fromkeys('"“”„‟＂', "'"), "<": "‹", ">": "›", "\\": "/"})

# Only words whose loss cannot turn a meaning round: no negation, preposition, pronoun or tense.
_FILLERS = """
    a an the um uh er erm hmm oh well okay ok really very actually basically please
    el la los las pues bueno il lo gli beh allora le les euh ben der die das äh ähm halt eben
"""
_DROPPED = frozenset(_FILLERS.split())


def sentences(text: str) -> list[str]:
    """A very short sentence ("No, wait.") stays with the next, and speech with no full stops is cut up."""
    found: list[str] = []
    held = ""
    for piece in _END.split(text):
        if not (piece := piece.strip()):
            continue
        held = f"{held} {piece}" if held else piece
        is_whole = held.count(" ") + 1 >= _FEWEST_WORDS and not _is_abbreviated(held)
        if is_whole or len(held) > LONGEST_SENTENCE:
            found += pieces(held)
            held = ""
    if held and found and len(found[-1]) + len(held) < LONGEST_SENTENCE:
        found[-1] += f" {held}"
    elif held:
        found += pieces(held)
    return found


def pieces(text: str) -> list[str]:
    """Of at most `LONGEST_SENTENCE` characters, broken at a comma or a space, and with no stub at the end."""
    found, start = [], 0
    while (left := len(text) - start) > LONGEST_SENTENCE:
        low, high = start + LONGEST_SENTENCE // 3, start + min(LONGEST_SENTENCE, left - LONGEST_SENTENCE // 3)
        end = (text.rfind(",", low, high) + 1) or (text.rfind(" ", low, high) + 1) or high
        found.append(text[start:end].strip())
        start = end
    return [piece for piece in (*found, text[start:].strip()) if piece]


def words(text: str) -> list[str]:
    """Without case or accents. A question mark counts as a word."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold())


def terms(spoken: list[str]) -> frozenset[str]:
    """Words cut to their beginnings, which makes "parked" meet "parking" in any of the languages."""
    return frozenset(word if word.isdigit() else _stem(word) for word in spoken if word != "?")


def gist(sentence: str) -> str:
    """The sentence as in a telegram. Capitals inside it are kept: "vitamin A", "Los Angeles"."""
    kept = [
        word
        for place, word in enumerate(sentence.split())
        if (word if place else word.lower()).rstrip(",") not in _DROPPED
    ]
    return " ".join(kept).rstrip(".") or sentence


def quotable(text: str) -> str:
    """On one line, and unable to close its quotation marks or pass for a chat template's markup."""
    return _BREAKS.sub(" ", text).translate(_MARKUP).strip()


def _is_abbreviated(text: str) -> bool:
    match = _ABBREVIATION.search(text, max(0, len(text) - 6))
    # "am 3. Mai" goes on, and "at 10." ends. A date is the likelier after a German preposition.
    return match is not None and (
        not match[0][0].isdigit() or text[: match.start()].endswith(("am ", "den "))
    )


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word[: -len(ending)][:_STEM]
    return word[:_STEM]
