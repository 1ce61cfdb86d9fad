"""What a value is of, from the words around it or the name of its field."""

import re
from collections.abc import Iterable

from reducer.truth.actions import NOUNS
from reducer.truth.tool_words import by_word
from reducer.truth.values.languages import plain_speech
from reducer.truth.values.mentions import find_values
from reducer.truth.values.model import Kind, Value

_OF_MOMENTS = by_word(
    {
        "start": "start starts starting begin begins commence depart departs departing departure leave "
        "leaves leaving takeoff pickup",
        "checkin": "checkin",
        "arrival": "arrive arrives arriving arrival land lands landing eta delivery delivered deliver",
        "end": "end ends ending finish finishes checkout dropoff until till through",
        "cancelled": "cancel cancelled canceled",
        "return": "return returning returned",
        "reminder": "remind reminder reminders",
        "contact": "call callback phone ring contact email text sms confirmation hear reach touch",
        "hours": "open opens opening close closes closed closing doors hours",
        "boarding": "boarding gate",
        "deadline": "expire expires expiry expiration valid deadline due cutoff renews renewal",
        "billing": "billed charged bill invoice statement refund",
        "shipping": "ship ships shipped shipping dispatch",
        "results": "results",
        "birth": "born birth dob birthday birthdate",
    }
)
_OF_AMOUNTS = by_word(
    {
        "total": "total altogether",
        "unit": "per each apiece nightly daily hourly monthly unit",
        "fee": "fee fees surcharge penalty late missed cancellation",
        "deposit": "deposit upfront",
        "tax": "tax taxes vat",
        "tip": "tip gratuity",
        "shipping": "shipping delivery postage",
        "balance": "balance remaining left leaves leaving outstanding owe due",
        "discount": "discount save saves saved saving savings off coupon promo",
        "refund": "refund refunded refunds back",
        "credit": "voucher certificate gift covers credit",
        "difference": "difference extra additional more",
        "copay": "copay",
        "limit": "limit minimum maximum min max budget",
        "extras": "parking insurance baggage bag bags breakfast",
    }
)
# A value with one of these topics may still be the time, date or price of the thing itself.
CENTRAL = frozenset({"start", "arrival", "total", "unit", "refund"})

_CLAUSE_BREAK = re.compile(r"[.!?;](?!\d)|\n|, (?!\d)| - | (?:and|but|so|while|then|which) ")
_SENTENCE_BREAK = re.compile(r"[.!?;](?!\d)|\n| (?:but|so) ")
_COMPOUND = re.compile(r"\b(pick|drop|check|take)(?:s|ed|ing)?[ -](?:(?:it|you) )?(up|off|in|out)\b")
_NO_TOPIC = re.compile(r"(?<=total )fees?|return(?= flight)|credit(?= card)|(?<=checkin )(?:starts|begins)")
_WORD = re.compile(r"[a-z]+")
_SUPPOSED = re.compile(
    r"\b(?:if|unless|would(?! be | cost| come)|could|shall|should you|might|do you|did you|can (?:i|we|also"
    r"|offer)|(?:i|we|you) can(?! (?:confirm|see|tell|expect|pick|collect))|(?:how|what) about|otherwise"
    r"|alternatively|usually|normally)\b"
)
_BESIDE_THE_POINT = re.compile(
    r"\b(?:weighs?|rated|located|not|no(?! problem| worries)|\w+n't|cannot|unable|other|also|still|existing"
    r"|originally|previous(?:ly)?|old|instead|rather|asked|wanted|requested (?:for|was)|between|have a \w+$"
    r"|happy|enjoy your$|come|be (?:here|there)(?<!ll be here)(?<!ll be there)|(?:please|(?:plan|try|need"
    r"|sure|remember) to|should|must) (?:arrive|check ?in|show)|fast|eat|drink|take your|bring)\b"
)
_BOUND = re.compile(
    r"\b(?:by|before|after|since|than|within|over|under|above|below|least|most|up to|as of|starting from"
    r"|last|or|was|were)(?: the| this| next)? ?$"
)
_DEED = re.compile(r"\b(?:booked|reserved|confirming|all set)\b")
_FRAGMENT = re.compile(r"\W*(?:(?:at|on|for|from|to|the|this|next|is|so|okay|now|of|about|\d\w*)\b\W*)*")
_ABOUT_THE_THING = re.compile(
    rf"\b(?:{'|'.join(noun for nouns in NOUNS.values() for noun in nouns)}|ticket|stay|car|bus|train"
    rf"|transfer)s?\b"
    r"|\b(?:booked|reserved|(?:re)?scheduled|confirm\w*|moved|changed|updated|set|placed|paid|charged?|sent"
    r"|transferred|refunded|received|added|rented|bought|purchased|ordered|cancell?ed|costs?|price|fare"
    r"|total\w*|amount|comes to|date|time|when|it|that|this (?:is|will)|book|rent|for you|you're|you are"
    r"|see you|(?:have|got|put) you|expect\w*|ready|start\w*|begin\w*|commence|depart\w*|leav\w+|arriv\w+"
    r"|pay|receive|deducted|be there"
    r"|lands?|takes off|pick\w*)\b|\b(?:cita|reserv|agend|marcad|consulta|pag[aoh]|pedido|prenot|appuntament"
    r"|fissat|ordine|rendez|paie|paye|note\b|commande|termin|gebucht|buchung|bezahl|zahlung|bestell|uberwi"
    r"|queda|ficou|mesa|tavolo|tisch)"
)
_ROUGHLY = re.compile(
    r"\b(?:about|around|roughly|approximately|approx|nearly|almost|estimated)\b[\w .]{0,20}$"
)
_DENIED_AFTER = re.compile(
    r" ?(?:\w+ ){0,2}?(?:(?:is|was|are|were|has been) (?:already |now |fully )?(?:not|no longer|taken|full"
    r"|unavailable|gone)|(?:is|was|are|did|does|wo)n't|(?:is |was )?not available|is also|at the latest|or "
    r"(?:later|earlier|so)|onwards?)\b"
)
_TOPIC_AFTER = re.compile(
    r" (?:(an? (?:night|day|month|person|ticket|head|week|hour))"
    r"|(?:in |as an? |will be |ha(?:s|ve) been |is going |was )?(\w+)(?: (\w+))?)"
)
_FORMER = re.compile(r"\b(?:from|your|the|of)(?: the)? $")
_NAME_AFTER = re.compile(r" (?:now|street|road|avenue|diner|cafe|market|doors?)\b")
_CHANGED_AFTER = re.compile(
    r"[^.!?;]{0,50}?\b(?:(?:been|was|is|now) (?:moved|changed|rescheduled|replaced)|to)\b"
)
_RANGE = re.compile(r",? ?(?:to|-|through|until) ?(?:the )?")
_BARE_RANGE = re.compile(r"\b(?:(?:from|between) \d\d? (?:to|and|-) |\d ?- ?)$")
_JOINED = re.compile(r",? ?(?:at|on|and|to|from|-)? ?")
_REACH = 80
_MOST_VALUES = 40


def topic_of(kind: Kind, words: Iterable[str]) -> str | None:
    """The last topic that the words name."""
    topics = _OF_AMOUNTS if kind == "amount" else _OF_MOMENTS
    return next((topics[word] for word in reversed(list(words)) if word in topics), None)


def topic_words(text: str) -> list[str]:
    return _WORD.findall(_NO_TOPIC.sub("", _COMPOUND.sub(r"\1\2", text)))


def stated_values(text: str, language: str | None = None) -> list[Value]:
    return values_in(plain_speech(text, language))


def values_in(speech: str) -> list[Value]:
    values = find_values(speech)[:_MOST_VALUES]
    for at, value in enumerate(values):
        _set_context(value, speech, values[at - 1] if at else None)
    return values


def clause_around(speech: str, value: Value) -> tuple[str, str]:
    before = _CLAUSE_BREAK.split(speech[max(0, value.start - _REACH) : value.start])[-1]
    return before, _CLAUSE_BREAK.split(speech[value.end : value.end + _REACH], maxsplit=1)[0]


def is_supposed(speech: str, value: Value) -> bool:
    sentence = _SENTENCE_BREAK.split(speech[max(0, value.start - 2 * _REACH) : value.start])[-1]
    return _SUPPOSED.search(sentence) is not None


def _set_context(value: Value, speech: str, previous: Value | None) -> None:
    before, after = clause_around(speech, value)
    # Without punctuation, "thanks for your call you're booked for" is one clause.
    value.topic = topic_of(value.kind, topic_words(_DEED.split(before)[-1]))
    value.clause = f"{before} {after}"
    value.stray = not (_FRAGMENT.fullmatch(before) or _ABOUT_THE_THING.search(value.clause))
    value.rough = _ROUGHLY.search(before) is not None
    value.maybe_former = bool(_FORMER.search(before) or _CHANGED_AFTER.match(speech, value.end))
    bound = _BOUND.search(before)
    value.aside = bool(
        (bound and not (value.kind == "amount" and bound[0].startswith(("was", "were"))))
        or _BESIDE_THE_POINT.search(before.rstrip())
        or _DENIED_AFTER.match(after)
        or _NAME_AFTER.match(after)
        or is_supposed(speech, value)
    )
    if value.kind == "amount":
        if following := _TOPIC_AFTER.match(after):
            named = topic_of("amount", filter(None, following.group(3, 2)))
            value.topic = "unit" if following[1] else named or value.topic
        if value.topic is None and " for " in after:
            value.topic = topic_of("amount", topic_words(after)[:4])
        return
    if previous and previous.kind != "amount" and _JOINED.fullmatch(speech, previous.end, value.start):
        value.aside |= previous.aside
        value.stray = previous.stray
        value.topic = value.topic or previous.topic
    is_joined = (
        previous and previous.kind == value.kind and _RANGE.fullmatch(speech, previous.end, value.start)
    )
    if value.topic in (None, "start") and (
        is_joined or _BARE_RANGE.search(speech, max(0, value.start - 20), value.start)
    ):
        value.topic = "range end"
