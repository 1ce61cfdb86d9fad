"""Keys of JSON objects that say what their values are."""

import re
from collections.abc import Iterable
from functools import lru_cache

from reducer.config import DetailKind
from reducer.redaction.personal.words import BUSINESSES, EVERYDAY, PARTICLES
from reducer.redaction.runs import fold, most_digits

_PERSON = (
    "(?:patient|customer|caller|client|member|user|guest|passenger|contact|person|subscriber|insured|recipient"
    "|receiver|payee|payer|attendee|(?:account|card|policy)?holder|guardian|parent|spouse|dependent|owner"
    "|beneficiary|paciente|cliente|paziente|kunde)"
)
_NUMBER = "(?:numbers?|num|no|nr|ids?)"
_KEYS: dict[DetailKind, str] = {
    "email": r".*(?:e?mail|emailaddress|correo|courriel)(?:e?s|to)?",
    "date_of_birth": r".*(?:dob|dateofbirth|birth(?:date|day|year|month)?|nacimiento|nascita"
    r"|naissance|nascimento"
    r"|geburtsdatum)|born(?:on)?",
    "national_id": rf".*(?:ssn|socialsecurity|nationalid|nationalinsurance|passport|driver?s?licen[cs]e|taxid"
    rf"|codicefiscale|steuerid){_NUMBER}?(?:last(?:four)?)?|nino|dni|nie|nif|cpf|curp|itin|sin",
    "bank_account": rf".*(?:iban|sortcode|bankaccount{_NUMBER}?|(?:routing|account|acct)(?:number|num|no)"
    r"|kontonummer)|routing|bsb|clabe|aba",
    "health_id": r".*(?:mrn|(?:member(?:ship)?|policy|insurance|subscriber|patient|medicalrecord"
    r"|chart|medicare"
    rf"|medicaid|nhs|health(?:card)?|beneficiary|claim|rx|prescription){_NUMBER}|groupnumber)",
    "phone": rf".*(?:phone|mobile|cell|fax|telefono?|telefone|celular|msisdn){_NUMBER}?s?|tel|callerid"
    r"|(?:caller|contact|callback|customer|from|to)number",
    "address": r"(?!ip|mac|web|url|server|remote|wallet).*(?:address(?:es|line)?|street(?:name)?|zip(?:code)?"
    r"|post(?:al)?code|direccion|indirizzo|adresse|endereco)|addr|housenumber|plz|cep",
    "name": rf".*(?:(?:first|last|full|given|family|middle|maiden|sur|fore|legal|preferred"
    rf"|{_PERSON}s?)names?)"
    rf"|{_PERSON}s?|[fl]name|nombre|apellidos?|cognome|prenom|vorname|nachname|sobrenome",
}
_KEY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KEYS.items()))
_IS_PERSON = re.compile(rf".*{_PERSON}s?(?:info|details|data|record)?")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ABOUT_THE_VALUE = re.compile(r"status|error|message|type|kind|use|system|valid|verified|ok|success|reason")
_NEWS = frozenset(
    {"updated", "changed", "saved", "failed", "error", "pending", "verified", "unchanged", "sent"}
)
_LONGEST_KEY = 60
_LONGEST_NAME = 80
_MOST_NAME_WORDS = 4


@lru_cache(maxsize=4096)
def _letters(key: str) -> str:
    return _NOT_LETTERS.sub("", fold(key))


def plain_key(key: str) -> str:
    """`memberID`, `member_id` and `Member ID` are one."""
    return _NOT_ALPHANUMERIC.sub("", fold(key))


@lru_cache(maxsize=4096)
def _kind_of(letters: str) -> DetailKind | None:
    found = _KEY.fullmatch(letters)
    return next((kind for kind in _KEYS if found and found.lastgroup == kind), None)


def kind_of(key: str) -> DetailKind | None:
    return _kind_of(_letters(key[-_LONGEST_KEY:]))


def is_about_the_value(key: str) -> bool:
    """Within an address, say, such a key tells how a lookup went. The claim checks need it."""
    return _ABOUT_THE_VALUE.fullmatch(_letters(key[-_LONGEST_KEY:])) is not None


def is_a_person(key: str, keys: Iterable[str]) -> bool:
    """Whether an object's bare `name` is a person's, by its own key and by the keys in it."""
    return _IS_PERSON.fullmatch(_letters(key[-_LONGEST_KEY:])) is not None or any(
        kind_of(each) in ("date_of_birth", "email", "health_id", "national_id") for each in keys
    )


def looks_like_a_name(value: object) -> bool:
    words = value.split() if isinstance(value, str) else []
    is_titled = 2 <= len(words) <= _MOST_NAME_WORDS and words[0][0].isupper() and words[-1][0].isupper()
    plain = {fold(word) for word in words} - PARTICLES if is_titled else set()
    return bool(plain) and plain.isdisjoint(EVERYDAY) and plain.isdisjoint(BUSINESSES)


def may_hold(kind: DetailKind, value: str) -> bool:
    """`{"email": "sent"}` and `{"patient": "not found"}` are news, and masking them would hide an outcome."""
    folded = fold(value)
    words = _NOT_ALPHANUMERIC.sub(" ", folded).split()
    is_news = all(word in EVERYDAY or word in _NEWS for word in words)
    match kind:
        case "custom":
            return bool(words)
        case "email":
            return "@" in value or "at" in words
        case "name":
            is_short_name = (
                len(words) == 1 and value.istitle() and words[0] not in _NEWS and words[0] != "unknown"
            )
            return len(value) <= _LONGEST_NAME and bool(words) and (is_short_name or not is_news)
        case "address":
            return most_digits(folded) > 0 or not (is_news or "not" in words)
    return most_digits(folded) > 0
