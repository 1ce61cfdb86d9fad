"""A deployment with a model of its own and no exceptions to the outbound guard."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml

from sidecar_oracle.private.servers import private_postgres
from tests.support.factory import MONDAY, calls, chat
from tests.support.model_server import ModelServer, error
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

KEY = "sk-the-deployments-own-key"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("site")
        postgres, model = stack.enter_context(private_postgres(folder)), stack.enter_context(ModelServer())
        settings = model.settings("talker", "critic") | {"model_api_key": KEY, "allowed_hosts": None}
        server = stack.enter_context(Server(folder, "api", database_url=postgres.url, **settings))
        yield SimpleNamespace(postgres=postgres, model=model, server=server)


def test_a_name_is_enough_and_the_deployments_model_stays_its_own(site):
    agent = site.server.agent("factory")
    with chat(agent) as line:
        assert line.say("Hi.") == "Hello."
        site.model.script(error(401, f"Incorrect key: {KEY}"))
        assert "technical problem" in line.say("Again.")

    assert site.model.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    eventually(lambda: agent.call()["status"] == "ended")
    assert KEY not in site.server.stored_text() + site.server.api.get(f"/v1/agents/{agent.id}").text
    borrowed = site.server.api.patch(
        f"/v1/agents/{agent.id}", json={"upstream": {"base_url": site.model.url}}
    )
    assert borrowed.status_code == 422


def test_a_call_talks_through_an_outage_and_is_logged_after_it(site):
    agent = site.server.agent("factory", template="receptionist")
    with chat(agent) as line:
        line.say("Hi.")
        site.postgres.stop()
        try:
            site.model.script(calls("go_to_stage", stage="book"))
            site.model.script(calls("book_appointment", date=MONDAY, time="10:00", name="Ada"))
            site.model.script("You're booked for Monday.", "I can't confirm that booking.")
            assert line.say("Book Monday at ten.").endswith("I can't confirm that booking.")
            assert line.last["stage"] == "book"
            line.socket.close()
        finally:
            site.postgres.start()

    eventually(lambda: site.server.http.get("/readyz").status_code == 200)
    eventually(lambda: agent.call()["status"] == "ended")
    words = [turn["text"] for turn in agent.call()["transcript"]]
    assert (words.count("Book Monday at ten."), words[-1]) == (1, "I can't confirm that booking.")


def test_a_draft_is_mended_by_its_model_and_can_be_applied(site, tmp_path):
    def draft(tool):
        greet = {"name": "greet", "goal": "Greet.", "exits": [{"to": "book", "when": "They want a visit."}]}
        stages = [greet, {"name": "book", "goal": "Book.", "tools": [tool]}]
        return {"greeting": "Hello.", "prompt": "You work for a vet.", "stages": stages}

    site.model.script(draft("make_booking"), draft("book_appointment"))
    drafted = site.server.run("agents", "draft", "A vet's desk.", "--name", "Vet", url=site.server.url)

    assert "stages.1.tools.0: unknown tool 'make_booking'" in site.model.requests[-1].prompt
    assert yaml.safe_load(drafted.stdout)["conversation"] == draft("book_appointment")
    (file := tmp_path / "vet.yaml").write_text(drafted.stdout)
    assert site.server.run("agents", "apply", file, url=site.server.url).stdout.startswith("Vet: created")

    site.model.script(*[draft("fly")] * 3, error(401, f"Incorrect key: {KEY}"))
    faulty, refused = (site.server.api.post("/v1/agent-drafts", json={"description": "A vet."}) for _ in "ab")
    assert (faulty.status_code, "unknown tool 'fly'" in faulty.text) == (502, True)
    assert (refused.status_code, KEY in refused.text) == (502, False)
