"""Build tool runs and timelines without the fold."""

from msgspec.structs import replace

from reducer.records import Called, Place, Returned, ToolRun, Turn
from reducer.truth.claims import Reading
from reducer.truth.evidence import read_result
from reducer.truth.tools import describe_tool


def ran(name, result, arguments=None, status=None, id="run"):
    profile = describe_tool(name, ())
    evidence = read_result(result, status, profile)
    return ToolRun(
        id=id,
        name=name,
        profile=profile,
        arguments=arguments,
        result=result,
        status=status,
        evidence=evidence,
    )


def agent(text):
    return Turn(id="turn", role="agent", text=text, place=Place(0, None, 0), reading=Reading())


def caller(text):
    return replace(agent(text), role="caller")


def timeline(*items):
    moments = []
    for item in items:
        at = len(moments)
        place, following = Place(at, None, at), Place(at + 1, None, at + 1)
        if isinstance(item, Turn):
            moments.append(replace(item, id=f"turn-{at}", place=place))
        else:
            run = replace(item, id=f"run-{at}", called=place, returned=following)
            moments += [Called(run, place), Returned(run, following)]
    return moments
