"""The shapes of identity details. A reader takes only what fits its shape, so no other words get through.

Each reader is given a text, the same text folded, and a start. It returns where the value ends.
"""

import re

from memory.ledger.words import words
from reducer.redaction.number_words import VALUES
from reducer.redaction.runs import find_runs, fold
from reducer.truth.tool_words import word_set
from reducer.truth.values.languages import plain_speech
from reducer.truth.values.model import MONTHS

_REACH = 90
_LANGUAGES = ("en", "es", "it", "fr", "de", "pt")
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH = re.compile(rf"\b(?:{'|'.join(MONTHS)}|{'|'.join(_MONTH_NUMBERS)}|sept)\b")
_DATE_PART = re.compile(
    rf"\d{{1,4}}(?:st|nd|rd|th|er|o)?|{_MONTH.pattern}|first|second|third|[a-z]{{3,8}}th|primer?o|primo"
    r"|premier|enero|febrero|marzo|abril|mayo|junio|julio|agosto|(?:sept?i?|set|novi?|dici?|dez|dec)[ie]mb"
    r"(?:re|ro|er)|settembre|o[ckut]to?u?b(?:re|ro|er)|gennaio|febbraio|aprile|maggio|giugno|luglio|janvier"
    r"|fevrier|mars|avril|mai|juin|juillet|aout|januar|februar|marz|juni|juli|janeiro|fevereiro|marco|maio"
    r"|junho|julho|veinti[a-z]+|mille[a-z]+|[a-z]+(?:zig|ssig)(?:ste[nr]?)?|[a-z]+hundert[a-z]*"
)
_DATE_GLUE = word_set("the of uh um er and de del y e et")
_TOKEN = re.compile(r"[a-z0-9]+")
_NAME_WORD = re.compile(r"[^\W\d_]{2,20}(?:['’-][^\W\d_]{1,20})?|[A-Z]['’][^\W\d_]{2,20}")
_NOT_A_NAME = word_set(
    "and but so the not no yes yeah yep nope ok okay sure sorry hello hi hey uh um er mm well what why who "
    "pardon please thanks thank can could do does is it i'm it's my on in at of for from with just fine good "
    "great right wrong calling spelled spelt spelling here there that this you your hold wait one actually "
    "oh ohh ah hmm also already still i'd i'll i've don't "
    "private none never name doctor si ja oui non nein y und et"
)
_EMAIL = re.compile(
    r"[a-z0-9][\w.+-]{0,63}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{2,63}){1,3}"
    r"|[a-z0-9]{1,30}(?:(?: dot |\.)[a-z0-9]{1,30}){0,2},? at,? [a-z0-9]{1,30}(?:(?: dot "
    r"|\.)[a-z]{2,10}){1,2}\b"
)
_CODE = re.compile(r"#?[A-Za-z0-9]{1,24}(?:[_-][A-Za-z0-9]{1,24}){0,3}(?![\w@'-])")
_POSTCODE = re.compile(r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}\b|\d{4,5}(?:-\d{4})?\b(?![ -]?\d)")
_STREET = re.compile(
    rf"(?:number )?(?:\d{{1,5}}[a-z]?|(?:{'|'.join(VALUES)})(?:[ -](?:{'|'.join(VALUES)}))?),? "
    r"(?:[a-z]{2,15} ){1,2}(?:street|st|road|rd|avenue|ave|lane|drive|close|way|court|place|boulevard|terrace"
    r"|crescent|square|gardens)\b|(?:calle|avenida|via|viale|piazza|rua) (?:[a-z]{2,15},? ){1,3}\d{1,4}\b"
    r"|\d{1,4},? (?:rue|avenue|boulevard) (?:(?:de|du|des|la) ){0,2}[a-z]{2,15}|[a-z]{3,20}(?:strass?e"
    r"|weg) \d+"
)


def name(text: str, folded: str, start: int) -> int | None:
    """Capitals mark a name. Where a recogniser gives none, it must be all that is left of the sentence."""
    has_capitals = not text.islower()
    end, at = None, start
    for _ in range(3):
        word = _NAME_WORD.match(text, at)
        if not word or folded[at : word.end()] in _NOT_A_NAME or (has_capitals and not word[0][0].isupper()):
            break
        end = word.end()
        if text[end : end + 1] != " ":
            break
        at = end + 1
    is_whole = end is not None and (
        has_capitals or text[end : end + 1] in ",." or text.startswith(" and ", end)
    )
    return end if is_whole else None


def date(text: str, folded: str, start: int) -> int | None:
    ends, at = [], start
    for token in _TOKEN.finditer(folded, start, start + _REACH):
        if folded[at : token.start()].strip(" ,./-"):
            break
        at = token.end()
        if token[0] in _DATE_GLUE:
            continue
        if token[0] not in VALUES and not _DATE_PART.fullmatch(token[0]):
            break
        ends.append(at)
    return next((end for end in reversed(ends[2:][-3:]) if date_keys(text[start:end])), None)


def phone(text: str, folded: str, start: int) -> int | None:
    return _number(folded, start, 7, 15)


def email(text: str, folded: str, start: int) -> int | None:
    return _end(_EMAIL.match(folded, start))


def address(text: str, folded: str, start: int) -> int | None:
    return _end(_STREET.match(folded, start))


def postcode(text: str, folded: str, start: int) -> int | None:
    return _end(_POSTCODE.match(folded, start))


def code(text: str, folded: str, start: int) -> int | None:
    found = _CODE.match(text, start)
    if found and len(found[0]) >= 4 and not found[0].replace("-", "").isdecimal():
        has_digit = any(character.isdecimal() for character in found[0])
        if has_digit or (found[0].isupper() and len(found[0]) == 6 and not text.isupper()):
            return found.end()
    return _number(folded, start, 4, 20)


def date_keys(value: str) -> frozenset[str]:
    """Every way to read a date of birth, as `yy-m-d`."""
    for language in _LANGUAGES:
        said = plain_speech(value[:_REACH], language)
        numbers = [int(number) for number in re.findall(r"\d{1,4}", said)]
        month = _MONTH.search(said)
        wanted = 2 if month else 3
        if len(numbers) == wanted + 1 and numbers[-2] in (19, 20):
            del numbers[-2]
        elif len(numbers) == 3 and numbers[1] in (19, 20) and value[0].isalpha():
            continue  # "two, nineteen seventy four" lacks a part
        if len(numbers) != wanted:
            continue
        year = numbers.pop(0 if numbers[0] > 1000 else -1)
        orders = [(_MONTH_NUMBERS[month[0][:3]], numbers[0])] if month else [numbers, numbers[::-1]]
        if keys := {f"{year % 100}-{m}-{d}" for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31}:
            return frozenset(keys)
    return frozenset()


def phone_keys(value: str) -> frozenset[str]:
    """The last seven digits, which no country or area code changes."""
    return frozenset(run.digits[-7:] for run in find_runs(fold(value[:_REACH])) if len(run.digits) >= 7)


def email_keys(value: str) -> frozenset[str]:
    return frozenset({"".join(word for word in words(value) if word not in ("at", "dot"))})


def code_keys(value: str) -> frozenset[str]:
    parts = words(value)
    runs = find_runs(fold(value[:_REACH])) if len(parts) > 1 and parts[0] in VALUES else []
    return frozenset({runs[0].digits if runs else "".join(parts)})


def no_keys(value: str) -> frozenset[str]:
    """Recognisers spell names and streets as they please, so a difference in one shows nothing."""
    return frozenset()


def _number(folded: str, start: int, fewest: int, most: int) -> int | None:
    runs = find_runs(folded[start : start + _REACH])
    if not runs or folded[start : start + runs[0].start].strip("+(#"):
        return None
    return start + runs[0].end if fewest <= len(runs[0].digits) <= most else None


def _end(found: re.Match[str] | None) -> int | None:
    return found.end() if found else None
