"""Whether words that arrive are those of a turn that the log holds masked.

A mask stands only for what could be a detail of its kind. Otherwise a turn that is all mask would be like
any other, and the next one would be dropped as its repeat.
"""

import re
from typing import Literal

from reducer.redaction.months import MONTHS
from reducer.redaction.personal.masks import KINDS, MASK, holds_mask, line_up
from reducer.redaction.personal.words import EVERYDAY, UNSPACED
from reducer.redaction.runs import fold, most_digits

_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\W_])+")
_MASKS_AND_WORD = re.compile(rf"(?P<masks>(?:{MASK.pattern}[^\w\[]*)*)(?P<word>{_WORD.pattern}|$)")
_LONG_WORD = re.compile(r"[^\W_][\w']+")
_NEVER_A_NAME_ALONE = EVERYDAY - {"will"}
_LONGEST_DETAIL = 160
_MOST_WORDS_HIDDEN = 40
_MOST_READINGS = 8


def could_be(masked: str, original: str) -> bool:
    """Whether masking `original` could have given exactly this."""
    if not holds_mask(masked):
        return masked == original
    pairs = line_up(masked, original)
    return pairs is not None and all(
        _could_hide(masked[slice(*masks)], fold(original[slice(*hidden)])) for masks, hidden in pairs
    )


def compare(masked: str, original: str) -> Literal["same", "longer", "shorter"] | None:
    """How `original` stands to it, word by word. None unless one could be the beginning of the other."""
    folded = fold(original)
    found = list(_WORD.finditer(folded))
    words, count = [word[0] for word in found], len(found)
    places, has_run_out = {0}, False
    for step in _MASKS_AND_WORD.finditer(fold(masked)):
        masks, word = step["masks"], step["word"]
        if masks:
            has_run_out |= count in places
            places = {
                end
                for start in places
                for end in range(start + 1, min(count, start + _MOST_WORDS_HIDDEN) + 1)
                if (not word or end == count or words[end] == word)
                and _could_hide(masks, folded[found[start].start() : found[end - 1].end()])
            }
        if word:
            has_run_out |= count in places
            places = set(sorted(at + 1 for at in places if at < count and words[at] == word)[:_MOST_READINGS])
        if not places:
            return "shorter" if has_run_out and words else None
    return "same" if count in places else "longer"


def _could_hide(masks: str, hidden: str) -> bool:
    kinds = [KINDS[label] for label in MASK.findall(masks)]
    words = _LONG_WORD.findall(hidden)
    if len(hidden) > _LONGEST_DETAIL:
        return False
    if "custom" in kinds:
        return True
    if set(kinds) == {"name"}:
        # Each word of a name has a mask of its own, unless it is spelled out.
        return not words or (len(words) <= len(kinds) and not _NEVER_A_NAME_ALONE.issuperset(words))
    if most_digits(hidden) or not MONTHS.keys().isdisjoint(words):
        return True
    return not {"email", "address"}.isdisjoint(kinds) and not EVERYDAY.issuperset(words)
