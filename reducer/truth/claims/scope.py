"""Whether English words that look like a report are asserted, or only asked, supposed, denied or quoted."""

from reducer.truth.claims import english_words as english
from reducer.truth.claims.phrases import Phrases
from reducer.truth.claims.sentences import PAUSE, word_set

_REACH = 12
_NEAR = 5

_BEFORE = Phrases(
    {
        "asserted": """
            can|to confirm that; i|we can confirm; happy|pleased|glad|delighted to confirm
            sorry|apologize|apologies|thanks|you for ~ wait|waiting|delay|confusion|patience|holding
        """,
        "unasserted": """
            not|never [yet|really|actually] think|believe|sure|certain|confirm|say|tell|see|guarantee|verify
            not|never look|seem|appear|mean|know|show|showing|claim|promise|true|said|told|seeing
            not have said|told; could say|tell [you]; unable|able to confirm|verify|say|tell|see
            no record|sign|confirmation|proof
            you|they|he|she [have|had] said|say|mentioned|think|thought|believe|told|claim|saying|wrote
            i|we [had] said|told|thought|assumed|hope|hoped|wish|doubt; make|making|be sure; ensure|ensuring
            please|kindly|you confirm|verify; to|me|will verify; me|will [double] check; check that|whether
            wrong|mistake to say; in case; as soon|long as; the moment|minute; maybe|perhaps; possible that
            so that; sorry to hear|learn; sorry that; do|did you know|mean|see; want|like|need ~ to be
            by the time; says|saying|stating|confirming
        """,
        "reported": """
            i|we [can|do] see; i am seeing|showing; looks|seems|appears like|that|as; it looks|seems|appears
            according to; records|record|system|file|account|it|history show|shows|indicate|indicates|says
            a|friendly|quick reminder; to remind; me remind
            i found|understand; since|because; unfortunately|afraid; showing
        """,
    }
)
_AFTER = Phrases(
    {
        "condition": """
            otherwise|once|unless|provided|assuming|pending|upon|whenever; as soon|long as; subject to
            only if|when|after; when|after you|we|i|the|your|payment|it|they
            if you !need|have|would|want|like|ever|do|require|wish; if we|i|the|payment|it|they
        """,
        "history": r"""
            ago|yesterday|previously|originally; last week|month|year|time|night; within the last|past
            back in; by the airline|carrier|bank|merchant|seller|provider|clinic|doctor|hotel|sender|system
            by you|mistake|someone|another; due to; because of; at the time
        """,
    }
)
_ASKING = word_set("what which who why how where")
_TAGS = word_set("right correct yes okay no it")
_ABOUT_THE_PAST = word_set("on in")


def clause_start(words: list[str], index: int) -> int:
    first = max(0, index - _REACH)
    return next(
        (at + 1 for at in range(index - 1, first - 1, -1) if words[at] in english.CLAUSE_BREAKS), first
    )


def clause_end(words: list[str], index: int) -> int:
    last = min(len(words), index + _REACH)
    return next((at for at in range(index + 1, last) if words[at] in english.CLAUSE_BREAKS), last)


def stance(words: list[str], subject: int, *, is_done: bool) -> str | None:
    """`unasserted` or `reported`, from the words that lead up to a clause's subject."""
    start = clause_start(words, subject)
    lead = words[max(start, subject - _NEAR - 2) : subject]
    if lead and (lead[-1] in english.CONDITIONS or lead[-1] in _ASKING):
        return "unasserted"
    earlier = words[max(0, subject - _REACH) : subject]
    if not earlier:
        return None
    if not is_done and _supposes(earlier):
        return "unasserted"
    if "calling" in earlier and "for" not in earlier:
        return "reported"
    if earlier[-1] == "and" and PAUSE not in earlier and earlier[0] in ("since", "because"):
        return "reported"
    found = None
    for label, _, end in _BEFORE.find(earlier):
        is_near = len(earlier) - end <= min(2, subject - start)
        if label == "asserted" or found == "asserted":
            found = "asserted"
        elif label == "unasserted" and is_near:
            return label
        elif label == "reported" and len(earlier) - end <= _NEAR:
            found = label
    return None if found == "asserted" else found


def is_distanced(words: list[str]) -> bool:
    """Whether any part of a sentence is put as hearsay, doubt, history or a condition."""
    return bool(_BEFORE.labels(words) - {"asserted"} or _AFTER.labels(words))


def _supposes(earlier: list[str]) -> bool:
    """ "Once you pay, you're booked", and "just say yes and you're booked"."""
    for at, word in enumerate(earlier):
        rest = earlier[at + 1 :]
        is_condition = word in english.CONDITIONS or (word in ("soon", "long") and rest[:1] == ["as"])
        if is_condition and not {"else", "but", "questions", "however"}.intersection(rest):
            return True
        if word in ("need", "say", "give", "sign", "click", "press") and earlier[-1] in ("and", "then"):
            return True
    return False


def qualifier(words: list[str], verb: int) -> str | None:
    """`condition` or `history`, from the rest of a verb's clause."""
    end = clause_end(words, verb)
    if words[end : end + 1] in ([PAUSE], ["because"]):
        end += 3
    elif end == verb + _REACH:
        end = clause_end(words, end - 1)
    return next((label for label, _, _ in _AFTER.find(words[verb + 1 : end])), None)


def is_dated(words: list[str], verb: int) -> bool:
    """ "It was placed on May 3" dates the deed, where "it was booked for May 3" does not."""
    following = words[verb + 1 : verb + 4]
    return (
        bool(following) and following[0] in _ABOUT_THE_PAST and any(word[0].isdigit() for word in following)
    )


def is_asked(words: list[str], verb: int) -> bool:
    """Whether a sentence's question mark belongs to this verb's clause, not to a question that follows it."""
    rest = words[verb + 1 : verb + 4 * _REACH]
    if len(rest) > 1 and rest[-1] in _TAGS and PAUSE in rest[-4:]:
        return True
    return not any(word in english.AUXILIARIES or word in _ASKING or word == "anything" for word in rest)
