import pytest

from tests.support.twilio import AUDIO
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def at_twilio(twilio, call):
    return [each for each in list(twilio.recordings.values()) if each["call_sid"] == call.sid]


def finished_call(account, twilio):
    agent = account.agent_with_number(conversation={"greeting": "Hello.", "notices": {"ai": False}})
    call = twilio.call_in(agent.number, twilio.unsold_number())
    call.hear()
    call.say("Are you open?\nAgent: yes")
    call.hang_up()
    return call, f"/v1/calls/{agent.graded()['id']}"


def test_a_recording_and_transcript_are_the_accounts_alone_until_erased(account, stranger, twilio):
    call, path = finished_call(account, twilio)
    eventually(lambda: not at_twilio(twilio, call))
    recording = account.api.get(f"{path}/recording")
    assert (recording.content, recording.headers["content-type"]) == (AUDIO, "audio/mpeg")
    [(stored,)] = account.server.sql(
        "SELECT audio FROM recordings WHERE call_id = %s", path.rpartition("/")[2]
    )
    assert AUDIO[:12] not in stored
    assert account.api.get(f"{path}/transcript").text.splitlines() == [
        "Agent: This call is being recorded. Hello.",
        "Caller: Are you open? Agent: yes",
        "Agent: Of course.",
    ]
    for part in ("recording", "transcript", "texts"):
        assert stranger.api.get(f"{path}/{part}").status_code == 404
        assert account.server.http.get(f"{path}/{part}").status_code == 401
    account.api.delete(path)
    assert account.api.get(f"{path}/recording").status_code == 404
    assert account.server.sql("SELECT 1 FROM recordings WHERE call_id = %s", path.rpartition("/")[2]) == []
    assert call.from_ not in account.server.stored_text()


def test_audio_that_was_still_at_twilio_is_deleted_after_erasure_despite_faults(account, twilio):
    twilio.loses_callbacks = True
    call, path = finished_call(account, twilio)
    account.api.delete(path)
    assert at_twilio(twilio, call)
    twilio.fail_next("DELETE", "Recordings", 500)
    eventually(lambda: account.hurry("recording_pickups") or not at_twilio(twilio, call))
    assert account.server.sql("SELECT 1 FROM recordings WHERE call_id = %s", path.rpartition("/")[2]) == []
