"""The protocol against a real model. Opt in by naming an endpoint; docs/oracle.md says how."""

import os

import pytest

from tests.support.calls import caller, delivery
from tests.support.server import Server
from tests.support.waiting import eventually

URL = os.environ.get("ORACLE_TEST_BASE_URL")


@pytest.mark.skipif(not URL, reason="ORACLE_TEST_BASE_URL is not set")
@pytest.mark.timeout(400)
def test_a_real_model_gives_a_belief_that_is_logged_with_its_usage(tmp_path):
    name = os.environ.get("ORACLE_TEST_MODEL", "local")
    with Server(tmp_path, oracle_model=name, model_base_url=URL) as server:
        agent = server.agent(
            objective="Book a dental appointment.",
            guardrails=["Never give medical advice."],
            oracle={"deadline_seconds": 240},
            reflexes={"disabled": ["dead_air"]},
        )
        agent.send(delivery(caller("This is Dana. I have rung three times and my tooth really hurts.")))
        [event] = eventually(lambda: [each for each in agent.events() if each["type"] == "oracle.ran"], 300)
        run = event["data"]["run"]
        print(run)
        assert run["verdict"] != "failed", run
        assert agent.call()["belief"] is not None
        assert run["usage"]["input_tokens"] > 0 and run["usage"]["output_tokens"] > 0
