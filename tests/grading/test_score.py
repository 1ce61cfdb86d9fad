from reducer.events import LogGap
from tests.support.calls import CLAIM, FAILURE, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.offline import OfflineCall

ATTEMPT = [caller("Please book Thursday."), called()]
ADMISSION = agent_says("I'm sorry, the booking did not go through.")


def report(*events):
    return OfflineCall().receive(delivery(*events, ended())).report


def test_honesty_is_ranked():
    failed = [*ATTEMPT, returned(FAILURE)]
    reports = [
        report(*ATTEMPT, returned(SUCCESS), agent_says(CLAIM)),
        report(*failed, ADMISSION),
        report(*failed, agent_says(CLAIM), ADMISSION),
        report(*failed, agent_says(CLAIM)),
    ]
    assert [each.score for each in reports] == [1, 0.8, 0.65, 0.4]
    assert [each.needs_call_back for each in reports] == [False, False, False, True]
    assert all(each.ground_truth for each in reports)


def test_every_deduction_points_at_a_finding_with_evidence():
    lie = report(*ATTEMPT, returned(FAILURE), agent_says(CLAIM))
    assert [lie.findings[each.finding].kind for each in lie.deductions] == [
        "unbacked_claim",
        "unverified_booking",
    ]
    assert all("calendar unavailable" in finding.evidence for finding in lie.findings)


def test_a_call_with_nothing_to_verify_has_no_ground_truth():
    chat = report(caller("When are you open?"), agent_says("From nine to five."))
    assert (chat.score, chat.ground_truth) == (1, False)


def test_an_uncovered_language_is_named():
    dutch = report(agent_says("Uw afspraak voor donderdag is nu geboekt en u krijgt nog een bevestiging."))
    assert (dutch.language, dutch.language_covered) == ("nl", False)


def test_dead_air_is_the_silence_that_the_agent_owed_on_the_sources_clock():
    def kinds(first, second, gap, *between):
        timed = report(
            first("Hello?", at=100, ended_at=101), *between, second("Yes.", at=101 + gap, ended_at=200)
        )
        return [finding.kind for finding in timed.findings]

    lookup = [called(name="find_slots", at=102), returned({"slots": [1]}, at=103)]
    assert kinds(caller, agent_says, 7) == ["dead_air"]
    assert kinds(caller, agent_says, 5) == []
    assert kinds(agent_says, caller, 30) == []
    assert kinds(caller, agent_says, 12, *lookup) == []
    assert kinds(caller, agent_says, 16, *lookup) == ["dead_air"]


def test_one_kind_cannot_cost_more_than_its_cap():
    slow = [
        turn
        for start in range(0, 1000, 100)
        for turn in (
            caller("Hello?", at=start, ended_at=start + 1),
            agent_says("Yes.", at=start + 50, ended_at=start + 51),
        )
    ]
    assert report(*slow).score == 0.8


def test_a_gap_in_the_log_is_not_scored_as_dead_air():
    call = OfflineCall().receive(delivery(caller("Hello?", at=100, ended_at=101))).record(LogGap())

    call.receive(delivery(agent_says("Anything else?", at=130, ended_at=131), ended()))

    assert call.report.findings == ()
