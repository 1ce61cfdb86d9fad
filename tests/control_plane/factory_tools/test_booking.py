import asyncio

import psycopg
import pytest

from tests.support.second_node import second_node
from tests.support.toolbox import DIARY, THURSDAY, ToolCall

BOOKED = "You're booked for Thursday, March 7 at 10 AM."


def rows(server, agent):
    return server.sql(
        "SELECT starts_at, ends_at FROM appointments JOIN appointment_books b ON b.id = book_id"
        " WHERE b.name = %s AND status = 'booked' ORDER BY 1",
        agent.id,
    )


async def test_finding_booking_moving_and_cancelling_back_only_true_words(begin):
    call = await begin()
    slots = (await call.run("find_slots", date=THURSDAY)).result
    assert slots["available_times"] == ["9:00 AM", "9:30 AM", "10:00 AM", "10:30 AM", "11:00 AM"]
    assert call.findings("I have 9:30 and 10 AM available on Thursday.") == []
    assert call.findings(BOOKED) == ["tool_missing"]

    code = (await call.book())["appointment_id"]
    assert call.findings(BOOKED) == []
    assert call.findings(f"I've booked a cleaning at ten. Your reference is {code}.") == []
    assert call.findings("You're booked for Thursday at 11 AM.") == ["wrong_value"]
    assert call.findings("You're booked for Thursday at 10 PM.") == ["wrong_value"]
    assert call.findings("You're booked for Friday at 10 AM.") == ["wrong_value"]
    assert (await call.run("find_slots", date=THURSDAY)).result["available_times"] == ["9:00 AM", "11:00 AM"]

    later = await begin()
    (listed,) = (await later.run("list_appointments")).result["appointments"]
    assert listed["appointment_id"] == code
    assert later.findings("You have an appointment on Thursday at 10 AM.") == []
    await later.run("reschedule_appointment", appointment_id=code, date=THURSDAY, time="15:00")
    assert later.findings("I've moved your appointment to 3 PM.") == ["tool_failed"]
    await later.run("reschedule_appointment", appointment_id=code, date=THURSDAY, time="10:30")
    assert later.findings("I've moved your appointment to Thursday at 10:30.") == []
    assert later.findings("I've moved your appointment to Friday at 9 AM.") == ["wrong_value"]
    for _ in range(2):
        await later.run("cancel_appointment", appointment_id=code.lower())
        assert later.findings("Your appointment has been cancelled.") == []
    assert (await later.run("find_slots", date=THURSDAY)).result == slots


async def test_times_are_read_on_either_clock(begin):
    call = await begin(appointments=DIARY | {"hours": {"thu": "00:00-24:00"}})
    made = [
        (await call.book(time))["time"] for time in ("12:00 AM", "12:00pm", "2:30 PM", "23:00:00", "9:00")
    ]
    assert made == ["12:00 AM", "12:00 PM", "2:30 PM", "11:00 PM", "9:00 AM"]


async def test_lookups_that_find_nothing_say_so(begin):
    call = await begin(appointments=DIARY | {"horizon_days": 6, "closures": [THURSDAY]})
    assert (await call.run("list_appointments")).result["appointments"] == []
    assert call.findings("I don't see any appointments for you.") == []
    assert call.findings("You have an appointment on Friday at 9 AM.") == ["lookup_empty"]
    assert (await call.run("find_slots", date="2030-03-09")).result["available_times"] == []
    assert call.findings("We have 10 AM available on Saturday.") == ["lookup_empty"]
    assert (await call.run("find_slots", date=THURSDAY)).result["weekday"] == "Friday"
    assert call.findings("Thursday is full, but I have Friday at 9 AM available.") == []
    assert (await call.run("find_slots", date=None)).result["available_times"] == ["10:30 AM", "11:00 AM"]


async def test_a_refused_booking_is_a_plain_failure(server, agent, begin):
    await (await begin("+14155550199")).book("10:30")
    for fields, cause in [
        ({}, "already taken"),
        ({"date": "2030-03-01"}, "in the past"),
        ({"date": "2030-03-09"}, "outside opening hours"),
        ({"date": "2030-02-30"}, "date"),
        ({"time": "10am"}, "time"),
        ({"name": " "}, "name"),
        ({"service": "surgery"}, "cleaning"),
    ]:
        call = await begin()
        assert cause in (await call.book(**fields))["error"]
        assert not call.evidence.may_have_happened
        assert call.findings("You're all booked.") == ["tool_failed"]
        assert call.findings("Sorry, I couldn't book that.") == []
    assert len(rows(server, agent)) == 1


async def test_a_repeated_booking_is_one_booking(server, agent, begin):
    call = await begin(None, appointments=DIARY | {"most_per_caller": 1})
    made = await asyncio.gather(call.book(), call.book())
    assert made[0]["appointment_id"] == made[1]["appointment_id"]
    assert len(rows(server, agent)) == 1
    assert call.findings(BOOKED) == []
    assert "at most 1" in (await call.book("09:00"))["error"]


@pytest.mark.parametrize(
    ("owner", "other", "channel"),
    [
        ("+14155550123", "+14155550199", "phone"),
        ("+14155550123", "+14155550123", "widget"),
        ("+266696687", "+266696687", "phone"),
        ("anonymous", "anonymous", "phone"),
        (None, None, "widget"),
    ],
)
async def test_a_caller_reaches_only_their_own(server, agent, begin, owner, other, channel):
    code = (await (await begin(owner)).book())["appointment_id"]
    before, call = rows(server, agent), await begin(other, channel)
    assert (await call.run("list_appointments")).result["appointments"] == []
    await call.run("reschedule_appointment", appointment_id=code, date=THURSDAY, time="09:00")
    await call.run("cancel_appointment", appointment_id=code)
    assert call.findings("I've cancelled your appointment.") == ["tool_failed"]
    assert rows(server, agent) == before


async def test_agents_share_a_book_only_by_name(server, node, begin):
    shared = DIARY | {"book": f"chair {server.agent().id}"}
    assert (await (await begin()).book())["success"]
    first, second = [await ToolCall.begin(node, server.agent(), None, appointments=shared) for _ in range(2)]
    assert [(await each.book())["success"] for each in (first, second)] == [True, False]


async def test_racing_nodes_never_double_book(server, node, agent):
    async with second_node(server) as other:
        calls = [await ToolCall.begin(each, agent, None, appointments=DIARY) for each in (node, other) * 12]
        times = ("10:00", "10:15", "10:30")
        results = await asyncio.gather(*(call.book(times[n % 3]) for n, call in enumerate(calls)))
        assert [each.get("error") for each in results].count("that time is already taken") == 23
        assert len(rows(server, agent)) == 1

        days = ("2030-03-11", "2030-03-12", "2030-03-13", "2030-03-14")
        codes = [
            (await call.book(date=day))["appointment_id"] for call, day in zip(calls, days, strict=False)
        ]
        moves = await asyncio.gather(
            *(
                call.run("reschedule_appointment", appointment_id=code, date="2030-03-15", time="09:00")
                for call, code in zip(calls, codes, strict=False)
            )
        )
    assert sorted(each.status for each in moves) == ["error", "error", "error", "ok"]
    assert len(rows(server, agent)) == 5
    with pytest.raises(psycopg.errors.ExclusionViolation):
        server.sql(
            "UPDATE appointments SET ends_at = ends_at + interval '30 days'"
            " WHERE book_id = (SELECT id FROM appointment_books WHERE name = %s)",
            agent.id,
        )


async def test_a_booking_that_outlasts_its_deadline_may_have_happened(
    server, agent, node, begin, monkeypatch
):
    call = await begin()
    async with node.database.transaction() as connection:
        await connection.exec_driver_sql("LOCK appointment_books IN EXCLUSIVE MODE")
        with monkeypatch.context() as patch:
            patch.setattr("control_plane.factory_tools.toolbox.BUILT_IN_SECONDS", 0.1)
            await call.book()
    assert call.evidence.may_have_happened
    assert call.findings(BOOKED) == ["tool_failed"]
    await call.book()
    assert len(rows(server, agent)) == 1
    assert call.findings(BOOKED) == []
