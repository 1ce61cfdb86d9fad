import pytest

from agent_factory.script import Notices, Script, faults_in


def stage(name, *exits, **fields):
    return {"name": name, "goal": "Help.", "exits": list(exits), **fields}


def to(name, **fields):
    return {"to": name, "when": "Ready."} | fields


@pytest.mark.parametrize(
    ("stages", "place", "cause"),
    [
        ([stage("a"), stage("b", to("c")), stage("c", to("b"))], (1,), "unreachable"),
        ([stage("a", to("b")), stage("b", requires="pay", tools="pay")], (0, "exits", 0), "never be taken"),
        ([stage("a", to("z"))], (0, "exits", 0, "to"), "no stage named 'z'"),
        ([stage("a"), stage("a")], (1, "name"), "used twice"),
        ([stage("a", requires="pay")], (0, "requires"), "first stage"),
        ([stage("a", to("a", requires="fly"))], (0, "exits", 0, "requires", 0), "unknown tool 'fly'"),
        ([stage("a", to("b", when=None)), stage("b")], (0, "exits", 0), "needs `when`, `requires`"),
        (
            [stage("a", to("b"), tools="pay"), stage("b", to("a", when=None, requires="pay"))],
            (1, "exits", 0),
            "offers none",
        ),
    ],
)
def test_a_fault_has_its_place(stages, place, cause):
    first = faults_in(Script(stages=stages), ["pay"])[0]
    assert (first.place, cause in first.cause) == (("stages", *place), True)


def test_a_requirement_may_be_met_on_a_detour():
    stages = [
        stage("a", to("done"), to("b")),
        stage("b", to("a"), tools="pay"),
        stage("done", requires="pay"),
    ]
    assert faults_in(Script(stages=stages), ["pay"]) == []


def test_notices_are_on_unless_switched_off_or_reworded():
    assert len(Notices().sentences(is_recorded=True)) == 2
    assert len(Notices().sentences(is_recorded=False)) == 1
    assert Notices(ai="off", recording="We record.").sentences(is_recorded=True) == ["We record."]
