"""Callers to erase and accounts to export, and ways to look for what is left."""

import io
import json
import secrets
from uuid import UUID, uuid4
from zipfile import ZipFile

from tests.support.calls import caller, delivery, ended


def unique_number():
    """Tests share a database, and look through all of it."""
    return f"+1415{2 + secrets.randbelow(8)}{secrets.randbelow(10**6):06}"


def unique_word():
    return "".join(secrets.choice("bcdfghjklmnpqrstvwxz") for _ in range(12))


def call_from(agent, number, *events, name=None, is_live=False, **fields):
    """Gives our id for it."""
    name = name or uuid4().hex
    started = {"type": "call.started", "caller_number": number}
    last = [] if is_live else [ended()]
    agent.send(delivery(started, *(events or [caller("Hello.")]), *last, call_id=name, **fields))
    [(call_id,)] = agent.server.sql(
        "SELECT id FROM calls WHERE agent_id = %s AND provider_call_id = %s", agent.id, name
    )
    return str(call_id)


def appointment(account, name, *, in_days, phone=None, call_id=None, status="booked"):
    """In a book of its own. No route books one in the past."""
    [(book,)] = account.sql(
        "INSERT INTO appointment_books (account_id, name) VALUES (%s, %s) RETURNING id",
        *(account.account_id, uuid4().hex),
    )
    account.sql(
        "INSERT INTO appointments"
        " (id, book_id, service, starts_at, ends_at, status, name, phone, booked_in_call)"
        " SELECT %s, %s, 'cleaning', at, at + interval '1 h', %s, %s, %s, %s"
        " FROM (SELECT now() + %s * interval '1 day' AS at) AS moment",
        *(uuid4(), book, status, name, phone, call_id and UUID(call_id), in_days),
    )


def plain_recording(server, call_id, audio):
    """As an earlier release stored one."""
    server.sql(
        "INSERT INTO recordings (call_id, sid, audio) VALUES (%s, %s, %s)", call_id, uuid4().hex, audio
    )


def erase(account, number, *, path="/v1/erasures", **wish):
    response = account.api.post(path, json={"number": number, **wish})
    assert response.status_code == 200, response.text
    return response.json()


def preview(account, number, **wish):
    return erase(account, number, path="/v1/erasures/preview", **wish)


def counts(erasure):
    return {name: count for name, count in erasure["erased"].items() if count}


def files_holding(folder, text):
    """A file may go while it is being read."""
    found = []
    for path in folder.rglob("*"):
        try:
            if path.is_file() and text.encode() in path.read_bytes():
                found.append(path.relative_to(folder))
        except FileNotFoundError:
            continue
    return found


class Export:
    def __init__(self, content):
        self.archive = ZipFile(io.BytesIO(content))
        self.manifest = json.loads(self.archive.read("manifest.json"))
        self.text = "\n".join(self.archive.read(name).decode("latin-1") for name in self.archive.namelist())

    @classmethod
    def of(cls, account):
        response = account.api.get("/v1/export")
        assert response.status_code == 200, response.text
        return cls(response.content)

    def __getitem__(self, name):
        return [json.loads(line) for line in self.archive.read(f"{name}.jsonl").splitlines()]
