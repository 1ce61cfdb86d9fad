"""Identity details: their names in six languages, and where a turn gives or asks for one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from memory.ledger.cues import corrects
from memory.ledger.words import Span
from memory.watchdog import shapes


@dataclass(frozen=True)
class Detail:
    """Two values are the same if they share a key. A caller has only one of a `sole` detail."""

    topic: str
    label: str
    read: Callable[[str, str, int], int | None]
    keys: Callable[[str], frozenset[str]]
    sole: bool = True


def _numbered(topic: str, nouns: str, foreign: str, *, sole: bool = True) -> Detail:
    label = rf"(?:{nouns}) (?:number|id|code|reference)|{foreign}"
    return Detail(topic, label, shapes.code, shapes.code_keys, sole)


_OF = r"numero (?:de |di |d'|del |do )"
DETAILS = (
    Detail(
        "date of birth",
        r"date of birth|birth ?date|dob|fecha de nacimiento|data di nascita|date de naissance|geburtsdatum"
        r"|data de nascimento",
        shapes.date,
        shapes.date_keys,
    ),
    Detail(
        "phone number",
        r"(?:phone|telephone|mobile|cell|contact|callback) number|(?<=my )number|(?<=your )number(?! of)"
        r"|(?:numero d[ei] )?tele(?:fono|phone|fone)|telefonnummer|handynummer",
        shapes.phone,
        shapes.phone_keys,
    ),
    Detail(
        "email",
        r"e-?mail(?:[ -]add?ress?e?)?|correo(?: electronico)?|(?:adresse|indirizzo) e-?mail|courriel",
        shapes.email,
        shapes.email_keys,
    ),
    Detail(
        "postcode",
        r"post(?:al)? ?code|zip(?: code)?|codigo postal|code postal|postleitzahl",
        shapes.postcode,
        shapes.code_keys,
    ),
    Detail(
        "address", r"(?:home )?address|direccion|indirizzo|adresse|endereco", shapes.address, shapes.no_keys
    ),
    Detail("name", r"(?:full )?name|nombre(?: completo)?|nome|nom|namen", shapes.name, shapes.no_keys),
    _numbered("user id", "user", "username"),
    _numbered("account number", "account", rf"{_OF}(?:cuenta|conto|compte|conta)|kontonummer"),
    _numbered("customer number", "customer|client", rf"(?:{_OF}|numero |codice )cliente?|kundennummer"),
    _numbered("member number", "member|membership", rf"{_OF}(?:socio|adherent|tessera)|mitgliedsnummer"),
    _numbered("patient number", "patient|nhs", rf"{_OF}(?:paciente|paziente|patient)|patientennummer"),
    _numbered("policy number", "policy", rf"{_OF}(?:poliza|polizza|police|apolice)|policennummer"),
    _numbered("order number", "order", rf"{_OF}(?:pedido|ordine|commande)|bestellnummer", sole=False),
    _numbered(
        "booking reference",
        "booking|reservation|confirmation",
        rf"reference number|{_OF}(?:reserva|prenotazione|reservation)|buchungsnummer",
        sole=False,
    ),
    _numbered("case number", "case|claim|ticket", rf"{_OF}(?:expediente|pratica|dossier)", sole=False),
)

_LABELS = "|".join(f"(?P<d{index}>{detail.label})" for index, detail in enumerate(DETAILS))
_LABEL = re.compile(rf"(?:{_LABELS})\b")
_MY = r"my|mi|mi[oa]|mon|ma|mein\w{0,2}|meu|minha"
_YOUR = r"your|su|tu|[st]u[oa]|votre|ton|ta|ihr\w{0,2}|dein\w{0,2}|seu"
_MINE = re.compile(rf"\b(?:(?P<own>{_MY})|the|die) (?:(?:new|correct|right|nuevo|nuov[oa]|neue) )?")
_YOURS = re.compile(rf"\b(?:{_YOUR}) (?:vollstandigen )?")
_AND = re.compile(rf"(?:,? (?:and|y|e|et|und)|,) (?:(?:{_YOUR}|the) )?")
_FILLER = r"u[hm]+|erm?|oh|ah|yes|yeah|yep|sure|ok|okay|of course|hi|hello|no|sorry|actually|si|oui|ja|claro"
_IS = re.compile(
    rf"(?:'s|:|,? (?:is|as|es|e|est|ist|lautet|should be))?(?:[ ,]{{1,2}}(?:{_FILLER}|el|il|le"
    rf"|der)\b){{0,3}}[ ,]*"
)
_ANSWER_OPENING = re.compile(
    rf"(?:\W{{0,3}}(?:{_FILLER}|it'?s|it is|that's|that is|is|i'm|i am|this is|i meant?|i was born(?: on)?"
    rf"|es|soy"
    r"|sono|c'est|je suis|ich bin|el|il|le|am)\b){0,6}[^\w+(#]{0,3}"
)
_CALLED = re.compile(r"\b(?:me llamo|mi chiamo|je m'appelle|ich heiss?e|me chamo) ")
_BORN = re.compile(r"\bi was born(?: on)? |\bnaci el |\bje suis nee? le |\bsono nat[oa] il ")
_NEXT_CLAUSE = re.compile(r"[,.] (?:and )?| and ")
_REQUEST = re.compile(
    r"\b(?:what(?:'s| is| was)|(?:can|could|may) (?:i|we) (?:\w+ ){0,2}(?:have|get|take|ask)|provide|give me"
    r"|tell me|need|share|confirm|cual es|me (?:da|dice|puede)|digame|qual e|mi (?:dice|puo)|quel(?:le)? est"
    r"|donner|wie (?:ist|lautet)|nennen sie|sagen sie)\b[^.?!]{0,40}$|(?:^|[.?!] )(?:\w{1,5},? ){0,3}$"
)
_OTHER_QUESTIONS = (
    ("phone number", re.compile(r"(?:best|good|what|which) (?:phone )?number (?:to|can|should|for you)")),
    (
        "name",
        re.compile(r"who(?:m)? (?:am i|do i have the pleasure of) (?:speak|talk)ing|who(?:'s| is) calling"),
    ),
    ("date of birth", re.compile(r"when were you born")),
)
_MOST_CLAUSES = 4
_MOST_MENTIONS = 8
_MOST_OWNERS = 24

_BY_TOPIC = {detail.topic: detail for detail in DETAILS}
NAME, DATE_OF_BIRTH = _BY_TOPIC["name"], _BY_TOPIC["date of birth"]


def detail_named(label: str) -> Detail | None:
    """By a ledger entry's topic, or by a tool argument's name in plain words."""
    found = _LABEL.fullmatch(label)
    return _detail(found) if found else _BY_TOPIC["phone number"] if label == "phone" else None


def mentioned_as_mine(folded: str) -> Iterator[tuple[Detail, int]]:
    """Each "my phone number", with where it ends. "The" will do for a reference or in a correction."""
    for owner in islice(_MINE.finditer(folded), _MOST_OWNERS):
        if label := _LABEL.match(folded, owner.end()):
            detail = _detail(label)
            if owner["own"] or not detail.sole or (detail.read is shapes.code and corrects(folded)):
                yield detail, label.end()


def mentioned_as_yours(folded: str) -> Iterator[tuple[Detail, Span]]:
    """Each of "your name and date of birth", with the span from "your" to its end."""
    room = _MOST_MENTIONS
    for owner in _YOURS.finditer(folded):
        label = _LABEL.match(folded, owner.end())
        while label and room:
            room -= 1
            yield _detail(label), (owner.start(), label.end())
            joint = _AND.match(folded, label.end())
            label = joint and _LABEL.match(folded, joint.end())


def asked_for(folded: str) -> list[Detail]:
    return list(dict.fromkeys(detail for detail, _ in requests(folded)))


def requests(folded: str) -> Iterator[tuple[Detail, Span]]:
    yield from ((detail, span) for detail, span in mentioned_as_yours(folded) if _is_request(folded, span))
    for topic, question in _OTHER_QUESTIONS if "?" in folded else ():
        if found := question.search(folded):
            yield _BY_TOPIC[topic], found.span()


def _is_request(folded: str, span: Span) -> bool:
    opening = _REQUEST.search(folded, max(0, span[0] - 80), span[0])
    if opening is None or folded.startswith((" is ", "'s ", " as ", " has ", " was ", " on "), span[1]):
        return False
    is_bare = len(opening[0]) < 20 and not re.search(r"what|need|provide|give|tell|share|confirm", opening[0])
    return not is_bare or "?" in folded[span[1] : span[1] + 40].partition(".")[0]


def value_after(detail: Detail, text: str, folded: str, label_end: int) -> Span | None:
    link = _IS.match(folded, label_end)
    start = link.end() if link else label_end
    if detail is NAME and not folded[label_end:start].strip(" ,"):
        return None
    end = detail.read(text, folded, start)
    return (start, end) if end else None


def given(text: str, folded: str, asked: list[Detail]) -> dict[Detail, Span]:
    """The details in a caller's turn: named outright, or in answer to a question for those in `asked`."""
    found: dict[Detail, Span] = {}
    for detail, label_end in mentioned_as_mine(folded):
        if span := value_after(detail, text, folded, label_end):
            found[detail] = span
    for detail, phrase in ((NAME, _CALLED), (DATE_OF_BIRTH, _BORN)):
        if (said := phrase.search(folded)) and (end := detail.read(text, folded, said.end())):
            found[detail] = said.end(), end
    for detail in asked:
        is_ambiguous = detail.read is shapes.code and sum(each.read in _NUMBERS for each in asked) > 1
        if detail in found or is_ambiguous:
            continue
        span = _answer(detail, text, folded)
        if span and not any(start < span[1] and span[0] < end for start, end in found.values()):
            found[detail] = span
    return found


def _answer(detail: Detail, text: str, folded: str) -> Span | None:
    starts = [0]
    if detail is not NAME:
        starts += [clause.end() for clause in _NEXT_CLAUSE.finditer(folded)][:_MOST_CLAUSES]
    for at in starts:
        opening = _ANSWER_OPENING.match(folded, at)
        start = opening.end() if opening else at
        if end := detail.read(text, folded, start):
            return start, end
    return None


def _detail(label: re.Match[str]) -> Detail:
    return DETAILS[int(str(label.lastgroup)[1:])]


_NUMBERS = (shapes.code, shapes.phone, shapes.postcode)
