"""Write a call as a list: "C: ..." is the caller, "A: ..." the agent, and the rest are tool runs."""

from msgspec.structs import replace

from reducer.records import Called, Place, Returned, ToolRun, Turn
from reducer.truth.claims import NOTHING_SAID, read_speech
from reducer.truth.review import review
from tests.reducer.truth.scripted import ran


def ok(name, arguments=None, **result):
    return ran(name, {"success": True, **result}, arguments)


def failed(name, arguments=None):
    return ran(name, {"success": False, "error": "upstream error"}, arguments)


def hung(name, arguments=None):
    return replace(ran(name, None, arguments), evidence=None)


def called(run):
    return Called, run


def returned(run):
    return Returned, run


def together(*runs):
    return [*map(called, runs), *map(returned, runs)]


def moments_of(*items, seconds_apart=None):
    """With `seconds_apart`, items are placed by a clock, as on a live call, and not by a list."""
    halves = []
    for item in items:
        halves += (
            [called(item), returned(item)][: 1 + bool(item.evidence)] if isinstance(item, ToolRun) else [item]
        )
    places = [
        Place(at, None, at) if seconds_apart is None else Place(None, at * seconds_apart, at)
        for at in range(len(halves))
    ]
    runs = {}
    for half, place in zip(halves, places, strict=True):
        if not isinstance(half, str):
            kind, run = half
            known = runs.get(id(run)) or replace(run, id=f"run-{len(runs)}")
            runs[id(run)] = replace(known, **{kind.__name__.lower(): place})
    return [
        _turn(half, place) if isinstance(half, str) else half[0](runs[id(half[1])], place)
        for half, place in zip(halves, places, strict=True)
    ]


def _turn(line, place):
    role, text = {"A": "agent", "C": "caller"}[line[0]], line[3:]
    reading = read_speech(text) if role == "agent" else NOTHING_SAID
    return Turn(id=f"turn-{place.arrival}", role=role, text=text, place=place, reading=reading)


def findings(*items, kind=None, seen="all", ended=True, seconds_apart=None):
    found = review(moments_of(*items, seconds_apart=seconds_apart), seen=seen, ended=ended)
    return [finding for finding in found if kind in (None, finding.kind)]


def false_claims(*items, **options):
    return [finding.reason for finding in findings(*items, kind="unbacked_claim", **options)]


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]
