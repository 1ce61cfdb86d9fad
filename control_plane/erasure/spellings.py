"""One phone number, in all the ways that platforms, tools and people give it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import phonenumbers

from control_plane.campaigns.numbers import e164, read_number
from reducer.redaction.runs import find_runs, fold

_BETWEEN = r"[\s().\-/\u2010-\u2015\u2212]"
_WRITTEN = re.compile(rf"(\+{_BETWEEN}{{0,3}})?([0-9]+(?:{_BETWEEN}{{1,3}}[0-9]+)*)")
_WITH_A_PLUS = re.compile(rf"\+(?:{_BETWEEN}{{0,3}}[0-9]){{7,15}}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_EXIT_CODES = ("00", "011")
_MOST_DIGITS = 20
# Fewer digits than this could be any code or amount.
_SHORTEST_AT_HOME = 7


@dataclass(frozen=True)
class Number:
    """Every spelling ends in the `national` digits. `after_a_plus` and `bare` are whole spellings."""

    e164: str
    national: str
    after_a_plus: frozenset[str]
    bare: frozenset[str]

    @classmethod
    def read(cls, written: str, region: str | None) -> Self:
        """Raises ValueError with the cause."""
        try:
            parsed = read_number(written, region, must_exist=False)
        except ValueError:
            # A platform may have reported a number that no country has, and that one must be erasable too.
            if not _WITH_A_PLUS.fullmatch(written.strip()):
                raise
            digits = re.sub("[^0-9]", "", written)
            return cls(f"+{digits}", digits, frozenset({digits}), frozenset({digits}))
        country, national = str(parsed.country_code), phonenumbers.national_significant_number(parsed)
        home = phonenumbers.region_code_for_country_code(parsed.country_code or 0)
        trunk = phonenumbers.ndd_prefix_for_region(home, strip_non_digits=True) or ""
        # As in +44 (0)20.
        abroad = {country + national, country + trunk + national}
        at_home = {national, trunk + national} if len(national) >= _SHORTEST_AT_HOME else set()
        bare = abroad | at_home | {code + each for code in _EXIT_CODES for each in abroad}
        return cls(e164(parsed), national, frozenset(abroad), frozenset(bare))

    @property
    def pattern(self) -> str:
        """For Postgres, to spare us nearly every text in which the number is not written."""
        return '[^0-9A-Za-z"]{0,3}'.join(self.national)

    def is_exactly(self, reported: str) -> bool:
        """`reported` is a field for one number, which may stand in an address such as sip:…@host."""
        return any(
            "".join(groups) in (self.after_a_plus if has_plus else self.bare)
            for has_plus, groups in _written_runs(reported)
        )

    def is_written_in(self, value: Any) -> bool:
        """`value` is text or decoded JSON."""
        return any(
            span.start == 0 or not has_plus
            for text in _texts(value)
            for has_plus, groups in _written_runs(text)
            for span in _spans(groups, self.after_a_plus if has_plus else self.bare)
        )

    def is_spoken_in(self, speech: str) -> bool:
        """In words, or partly so."""
        return any(
            any(group.spoken for group in run.groups[span])
            for run in find_runs(fold(speech))
            for span in _spans([group.digits for group in run.groups], self.bare)
        )


def _spans(groups: Sequence[str], spellings: frozenset[str]) -> Iterator[slice]:
    """Each stretch of whole groups that makes one of the spellings."""
    for start in range(len(groups)):
        digits = ""
        for end, group in enumerate(groups[start : start + _MOST_DIGITS], start + 1):
            digits += group
            if digits in spellings:
                yield slice(start, end)


def _written_runs(text: str) -> Iterator[tuple[bool, list[str]]]:
    for plus, run in _WRITTEN.findall(_UUID.sub("_", text)):
        yield bool(plus), re.findall("[0-9]+", run)


def _texts(value: Any) -> Iterator[str]:
    """No fraction is a phone number, though a time in seconds can look like one."""
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, str | int):
        yield str(value)
