"""Masking one piece of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reducer.redaction import cues
from reducer.redaction.cards import LONGEST, SHORTEST, cards_in, is_card, starts_like_card
from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK, Cue, Topic
from reducer.redaction.runs import Run, find_runs, fold, most_digits

_CUE_REACH = 80
_LABEL_REACH = 30
_INTERRUPTION = 40
_PASSES = 4
_PHONE_SHAPES = ((3, 3, 4), (1, 3, 3, 4))
_LINE_END = re.compile(r"[ .,…!?-]{0,4}(?:$|\n)")
_UNFINISHED = re.compile(r"\W{0,4}(?:[a-z]{1,12}\W{0,4}){0,2}$")
_LONGEST_LEAD_IN = 12

_Mask = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Setting:
    """What is known from outside a text. A `growing` text is a partial transcript."""

    topic: Topic = "none"
    growing: bool = False
    blunt: bool = False


def mask(text: str, setting: Setting) -> str:
    """Masking brings numbers and cues closer together, so it is repeated until nothing more changes."""
    for _ in range(_PASSES):
        folded = fold(text)
        if not _worth_reading(folded, setting):
            return text
        masks = sorted(_masks(folded, setting))
        if not masks:
            return text
        text = _apply(text, masks)
    # Text that is still changing could take one pass for each of its numbers.
    return _apply(text, [(run.start, run.end, DOUBT_MASK) for run in find_runs(fold(text))])


def _worth_reading(folded: str, setting: Setting) -> bool:
    most = most_digits(folded)
    if most == 0 or most >= SHORTEST:
        return most > 0
    return setting.topic != "none" or setting.growing or setting.blunt or cues.may_hold_card_cues(folded)


def stands_alone(run: Run, folded: str) -> bool:
    """Whether the text is little more than this number."""
    return run.start <= _LONGEST_LEAD_IN and _LINE_END.fullmatch(folded, run.end) is not None


def _apply(text: str, masks: list[_Mask]) -> str:
    pieces, done = [], 0
    for start, end, replacement in masks:
        if start >= done:
            pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _masks(folded: str, setting: Setting) -> Iterator[_Mask]:
    runs = find_runs(folded)
    if setting.topic == "none" and not setting.blunt and all(len(run.digits) < 3 for run in runs):
        return
    reader = _CueReader(folded, setting.topic)
    loose: list[Run] = []
    for run in runs:
        topic, labelled = reader.at(run.start)
        signed = cues.SIGN_BEFORE.search(folded, max(0, run.start - 18), run.start)
        is_phone = signed is not None and signed[0] == "+" and len(run.digits) <= 15
        # Cards of 13 digits are all but gone, while phone numbers and product codes of that length are not.
        is_other = is_phone or (labelled and len(run.digits) == SHORTEST)
        if not is_other and (cards := list(cards_in(run, folded))):
            yield from ((start, end, CARD_MASK) for start, end in cards)
        elif signed or _is_something_else(run, folded):
            continue
        elif _is_code(run, folded, topic, labelled):
            yield run.start, run.end, CODE_MASK
        elif labelled and not _outweighs_label(run, topic, setting):
            continue
        elif _is_piece(run, folded, topic):
            reader.extend(run.end)
            yield run.start, run.end, PIECE_MASK
        elif _is_doubtful(run, folded, setting):
            yield run.start, run.end, DOUBT_MASK
        elif len(run.digits) >= 3:
            loose.append(run)
    yield from _interrupted_cards(loose)


def _is_something_else(run: Run, folded: str) -> bool:
    is_epoch_ms = run.shape == (13,) and run.digits[0] == "1"
    has_unit = cues.UNIT_AFTER.match(folded, run.end) is not None
    return is_epoch_ms or has_unit or run.glued or run.shape in _PHONE_SHAPES


def _outweighs_label(run: Run, topic: Topic, setting: Setting) -> bool:
    """In "for the booking, use 4242 4242 42", the label belongs to something else."""
    if setting.growing or setting.blunt:
        return len(run.digits) >= 12 or run.shape[:2] == (4, 4)
    return topic == "number" and len(run.digits) >= 15


def _is_code(run: Run, folded: str, topic: Topic, labelled: bool) -> bool:
    size = len(run.digits)
    if topic == "code" and not labelled:
        # Five or six digits are a one-time code, and seven or more a code with an expiry date.
        return size in (3, 4) or 7 <= size <= 10 or (size < 3 and stands_alone(run, folded))
    if size not in (3, 4):
        return False
    if cues.CODE_AFTER.match(folded, run.end):
        return True
    named = cues.CODE_BEFORE.search(folded, max(0, run.start - 14), run.start)
    return topic != "none" and not labelled and named is not None


def _is_piece(run: Run, folded: str, topic: Topic) -> bool:
    size = len(run.digits)
    if topic == "number":
        return size >= 3 or stands_alone(run, folded)
    if topic == "none":
        return False
    if size == 4:
        announced = stands_alone(run, folded) or folded.endswith(("card is ", "card: "), 0, run.start)
        return announced and starts_like_card(run.digits)
    return size >= 12 or (size == 8 and starts_like_card(run.digits))


def _is_doubtful(run: Run, folded: str, setting: Setting) -> bool:
    size = len(run.digits)
    if setting.blunt:
        return size >= 2 or _ends_line(run, folded)
    if setting.growing and size >= 4 and starts_like_card(run.digits):
        return size >= 12 or _UNFINISHED.match(folded, run.end) is not None
    return False


def _ends_line(run: Run, folded: str) -> bool:
    return _LINE_END.match(folded, run.end) is not None


def _interrupted_cards(runs: list[Run]) -> Iterator[_Mask]:
    """Neighbouring runs that together are exactly a card, as in: 4242 4242, hang on, 4242 4242."""
    chains: list[list[Run]] = []
    for run in runs:
        if chains and run.start - chains[-1][-1].end <= _INTERRUPTION:
            chains[-1].append(run)
        else:
            chains.append([run])
    for chain in chains:
        digits = "".join(run.digits for run in chain)
        if 15 <= len(digits) < LONGEST and len(chain[0].digits) % 4 == 0 and is_card(digits):
            yield from ((run.start, run.end, PIECE_MASK) for run in chain)


class _CueReader:
    """Reads a text's cues from left to right, in step with its runs."""

    def __init__(self, folded: str, topic: Topic) -> None:
        self._waiting = list(cues.find_cues(folded))[::-1]
        self._outer = self._topic = topic
        self._topic_until = self._label_until = -1

    def at(self, offset: int) -> tuple[Topic, bool]:
        """The topic here, and whether a label just before says that the number is something else."""
        while self._waiting and self._waiting[-1][1] <= offset:
            self._take(*self._waiting.pop())
        return self._topic_at(offset), offset <= self._label_until

    def extend(self, offset: int) -> None:
        self._topic, self._topic_until = "number", offset + _CUE_REACH

    def _topic_at(self, offset: int) -> Topic:
        return self._topic if offset <= self._topic_until else self._outer

    def _take(self, cue: Cue, end: int) -> None:
        if cue == "other" or cue == "detail":
            self._label_until = end + _LABEL_REACH
            return
        current = self._topic_at(end)
        self._topic = current if cue == "card" and current != "none" else cue
        self._topic_until = end + _CUE_REACH
        if cue != "card" or current == "number":
            self._label_until = -1
