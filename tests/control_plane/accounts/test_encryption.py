import base64
import re
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidTag

from control_plane.storage import resealing
from control_plane.storage.all_tables import metadata
from control_plane.storage.database import Database, Unavailable
from control_plane.storage.resealing import SEALED_COLUMNS
from control_plane.storage.vault import Vault, WrongSecret, open_vault
from control_plane.telephony.sealed_audio import seal_audio
from sidecar_oracle.private.servers import running_urls
from tests.support.calls import caller, delivery, vapi_message
from tests.support.keys import entries
from tests.support.second_node import second_node
from tests.support.server import API_KEY, Server
from tests.support.twilio import ACCOUNT_SID, AUTH_TOKEN, Twilio
from tests.support.waiting import eventually
from tests.support.webhooks import Account, ok

ROOT = Path(__file__).parents[3]
# Each module that seals, and where that is kept. A new one needs a place in SEALED_COLUMNS.
SEALERS = {
    "control_plane/agents/store.py": "agents",
    "control_plane/notifications/endpoint_store.py": "webhook_endpoints",
    "control_plane/telephony/accounts.py": "phone_accounts",
    "control_plane/telephony/sealed_audio.py": "recordings",
    "control_plane/widget/own_speech.py": "speech_endpoints",
    "control_plane/storage/resealing.py": None,
    # In the log, which cannot be rewritten, and in a file. Old keys are kept for these.
    "control_plane/supervision/steps.py": None,
    "sidecar_oracle/connecting.py": None,
}


def test_rotation_knows_of_everything_that_is_sealed():
    sources = [
        file
        for room in ("control_plane", "console", "sidecar_oracle")
        for file in (ROOT / room).rglob("*.py")
    ]
    assert {str(file.relative_to(ROOT)) for file in sources if ".seal(" in file.read_text()} == set(SEALERS)
    assert {each.table for each in SEALED_COLUMNS} == set(SEALERS.values()) - {None}
    assert {(each.table, each.column) for each in SEALED_COLUMNS} == {
        (table.name, column.name)
        for table in metadata.tables.values()
        for column in table.c
        if re.search("sealed|secret", column.name)
    }


def test_what_the_first_key_seals_is_as_it_was_before_there_was_rotation():
    vault = Vault(bytes(32))
    assert vault.unseal("nvxGkGdWMbT2gCmxB7AE/5yKyFeOleQ0baqjQhY2PVjtWA==", b"owner") == "s3cret"
    assert vault.digest(b"a delivery") == "41fa03ef476f7f7cb8f6e3e2"
    assert base64.b64decode(vault.seal("s3cret", b"owner"), validate=True)
    with pytest.raises(InvalidTag):
        vault.unseal(vault.seal("s3cret", b"owner"), b"another")


def stored_values(server):
    return {
        each.table: [value for (value,) in server.sql(f"SELECT {each.column} FROM {each.table}")]
        for each in SEALED_COLUMNS
    }


@pytest.mark.slow
async def test_the_data_key_is_rotated_under_a_running_server(tmp_path, vendor, monkeypatch):
    with (
        Twilio() as twilio,
        Server(tmp_path, **twilio.settings) as server,
        Account(server, server.api) as account,
    ):
        plain, on_a_call = server.agent(), server.agent("vapi", provider_options={"api_url": vendor.url})
        hook = account.hook("call.graded")
        ok(server.api.put("/v1/speech", json={"api_key": "speech-s3cret"}))
        ok(
            server.api.put(
                "/v1/phone/credentials", json={"account_sid": ACCOUNT_SID, "auth_token": AUTH_TOKEN}
            )
        )
        on_a_call.send(vapi_message("status-update", f"{vendor.url}/control", status="in-progress"))
        once = delivery(caller("Hello.")), {"webhook-id": "d1"}
        assert plain.post(once[0], headers=once[1]).status_code == 200
        call_id = server.sql("SELECT id FROM calls WHERE agent_id = %s", plain.id)[0][0]

        async with second_node(server) as node:
            server.sql(
                "INSERT INTO recordings (call_id, sid, audio, sealed_key) VALUES (%s, 'RE1', %s, %s)",
                *(call_id, *seal_audio(node.vault, call_id, b"audio").values()),
            )
            digest = node.vault.digest(b"a delivery")
            refused = server.run("encryption", "rotate", api_key=None)
            assert refused.returncode == 1 and "1 secret that this command lacks" in refused.stderr
            # A rotation that was cut short: its key is in use, and only the agents are sealed again.
            await node.vault.use_key(await node.vault.add_key())
            monkeypatch.setattr(resealing, "_BATCH", 1)
            monkeypatch.setattr(resealing, "SEALED_COLUMNS", SEALED_COLUMNS[:1])
            assert await resealing.reseal(node.database, node.vault) == 2
        assert "Older keys still encrypt 4" in server.run("encryption", "status").stdout

        database = Database(running_urls(server.data_dir)[0])
        try:
            cut_off = await open_vault(database, [API_KEY])
            rotation = server.run("encryption", "rotate")
            assert rotation.stdout.endswith("Data key 2 is in use, and encrypts 6 stored secrets.\n"), (
                rotation
            )
            values = stored_values(server)
            assert all(each and all(value.startswith("2:") for value in each) for each in values.values())

            with pytest.raises(Unavailable):
                cut_off.unseal(values["recordings"][0], call_id.bytes)
            await cut_off.refresh()
            assert cut_off.unseal(values["recordings"][0], call_id.bytes)
            assert cut_off.digest(b"a delivery") == digest
            with pytest.raises(WrongSecret):
                await open_vault(database, ["another secret"])
        finally:
            await database.close()

        assert plain.post(once[0], headers=once[1]).status_code == 200
        assert len(plain.call()["transcript"]) == 1
        assert server.api.get(f"/v1/calls/{call_id}/recording").content == b"audio"
        assert ok(server.api.get("/v1/phone"))["credentials"] == "own"
        ok(server.api.get("/v1/speech"))
        assert hook.test()["status"] == "delivered" and hook.messages(1)
        ok(
            server.api.post(f"/v1/calls/{on_a_call.call()['id']}/whispers", json={"text": "Offer Friday."}),
            201,
        )
        assert b"Offer Friday." in vendor.wait_for(1)[0].body
        sealed_now = "SELECT secrets LIKE '2:%%' FROM agents WHERE id = %s"
        eventually(lambda: server.sql(sealed_now, server.agent().id) == [(True,)])
        assert [each["action"] for each in entries(server, via="command")] == ["encryption.rotate"]
