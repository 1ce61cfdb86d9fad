"""/v1/export and `sidecar export`."""

import hashlib
import io
import stat
from zipfile import BadZipFile, ZipFile

import pytest

from control_plane.export.archive import export_of
from sidecar_oracle.private.servers import running_urls
from tests.support.calls import CLAIM, FAILURE, SUCCESS, agent_says, called, caller, returned, vapi_sample
from tests.support.campaigns import Campaign
from tests.support.erasing import Export, appointment, call_from, plain_recording, unique_number, unique_word
from tests.support.server import new_account
from tests.support.waiting import eventually

NOWHERE = "http://127.0.0.1:9"


def fill(account, word):
    agent = account.agent(name=word)
    call_id = call_from(
        agent, unique_number(), caller(f"I take {word}.\nÇa va?"), called(), returned(FAILURE)
    )
    plain_recording(account, call_id, word.encode())
    appointment(account, word, in_days=3)
    Campaign(account.agent("factory"), [{"phone": unique_number(), "drug": word}])
    return agent, call_id


def test_an_export_holds_the_accounts_data_as_the_api_gives_it_and_nobody_elses(account, server):
    ours, theirs, neighbour = unique_word(), unique_word(), new_account(server)
    agent, call_id = fill(account, ours)
    other_agent, _ = fill(neighbour, theirs)
    account.api.delete(f"/v1/calls/{call_from(agent, None)}").raise_for_status()
    agent.graded()
    export = Export.of(account)

    assert [each for each in (theirs, other_agent.id, str(neighbour.account_id)) if each in export.text] == []
    assert [call["id"] for call in export["calls"]] == [call_id]
    assert export["events"] == [{"call_id": call_id, **event} for event in agent.events()]
    raw = account.api.get(f"/v1/calls/{call_id}/raw").json()["data"]
    assert [each["message"] for each in export["raw_inputs"]] == [each["message"] for each in raw]
    assert export.archive.read(f"recordings/{call_id}-1.mp3") == ours.encode()
    assert export["appointments"][0]["name"] == export["campaign_contacts"][0]["variables"]["drug"] == ours

    manifest = export.manifest
    assert (manifest["format"], manifest["version"], manifest["recordings"]) == (
        "sidecar-oracle-export",
        1,
        1,
    )
    assert manifest["account"]["id"] == str(account.account_id)
    for name, stated in manifest["files"].items():
        content = export.archive.read(name)
        assert stated == {"lines": content.count(b"\n"), "sha256": hashlib.sha256(content).hexdigest()}


def test_an_export_holds_no_secret_sealed_or_plain(account, vendor):
    secret = unique_word()
    agent = account.agent("vapi", provider_api_key=secret, upstream={"base_url": NOWHERE, "api_key": secret})
    agent.send(*vapi_sample(f"{vendor.url}/{secret}"))
    endpoint = account.api.post(
        "/v1/webhooks", json={"url": f"{vendor.url}/{secret}", "events": ["call.graded"]}
    )
    assert endpoint.status_code == 201, endpoint.text
    [stored] = account.sql(
        "SELECT secrets, sealed, encode(digest, 'hex'), data ->> 'address' FROM agents"
        " JOIN webhook_endpoints USING (account_id) JOIN api_keys USING (account_id)"
        " JOIN calls ON calls.agent_id = agents.id JOIN events ON call_id = calls.id"
        " WHERE type = 'control.offered' AND agents.id = %s LIMIT 1",
        agent.id,
    )
    tokens = [url.rpartition("/")[2] for name, url in agent.fields.items() if name.endswith("_url") and url]
    text = Export.of(account).text
    assert agent.id in text and tokens
    assert [
        each for each in (secret, account.key, endpoint.json()["secret"], *stored, *tokens) if each in text
    ] == []


def test_its_transcripts_import_with_the_same_verdicts_and_no_false_alarm(account):
    agent, claim = account.agent(), agent_says(CLAIM)
    lie = call_from(agent, None, caller("Book Thursday."), called(), returned(FAILURE), claim)
    truth = call_from(agent, None, caller("Book Thursday."), called(), returned(SUCCESS), claim)
    blind = account.agent("stt")
    account.api.post(
        f"/v1/agents/{blind.id}/imports", params={"tool_data": False}, content=f"role,text\nagent,{CLAIM}\n"
    ).raise_for_status()
    [unseen] = blind.calls()
    assert "unbacked_claim" not in unseen["finding_kinds"]

    target = account.agent()
    transcripts = Export.of(account).archive.read("transcripts.jsonl")
    tally = account.api.post(f"/v1/agents/{target.id}/imports", content=transcripts).json()
    assert (tally["imported"], tally["problems"]) == (3, [])
    found = {call["provider_call_id"]: "unbacked_claim" in call["finding_kinds"] for call in target.calls()}
    assert found == {lie: True, truth: False, unseen["id"]: False}


def test_an_export_is_one_moment_one_at_a_time_and_no_part_of_it_opens(account):
    agent, word = account.agent(), unique_word()
    call_id = call_from(agent, None, caller(word))
    chunks = export_of(running_urls(account.data_dir)[0], None, account.account_id)
    assert next(chunks) == b""
    refused = account.api.get("/v1/export")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    account.api.delete(f"/v1/calls/{call_id}").raise_for_status()
    later = call_from(agent, None)

    content = b"".join(chunks)
    export = Export(content)
    assert export["transcripts"] == [{"id": call_id, "messages": [{"role": "user", "content": word}]}]
    assert later not in export.text
    for size in (len(content) // 2, len(content) - 1):
        with pytest.raises(BadZipFile):
            ZipFile(io.BytesIO(content[:size]))


@pytest.mark.slow
def test_a_reader_who_goes_away_frees_the_snapshot(account):
    call_id = call_from(account.agent(), None)
    for _ in range(8):
        plain_recording(account, call_id, bytes(2**22))
    with account.api.stream("GET", "/v1/export") as response:
        reading = response.iter_raw()
        next(reading)
        assert account.api.get("/v1/export").status_code == 429
    eventually(lambda: account.api.get("/v1/export").status_code == 200)
    account.api.delete(f"/v1/calls/{call_id}").raise_for_status()


@pytest.mark.slow
def test_the_command_writes_a_private_file_that_audit_reads(account, tmp_path):
    call_from(account.agent(), None, caller("Book Thursday."), called(), returned(FAILURE), agent_says(CLAIM))
    file = tmp_path / "export.zip"
    assert account.run("export", file, "--account", account.account_id).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    transcripts = Export(file.read_bytes()).archive.extract("transcripts.jsonl", tmp_path)
    assert "booked for Thursday" in account.run("audit", transcripts).stdout
    assert "no zip file" in account.run("export", transcripts).stderr
