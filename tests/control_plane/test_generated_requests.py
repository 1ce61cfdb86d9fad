"""Schemathesis over our own OpenAPI: whatever is sent, the answer is never 500.

SCHEMATHESIS_EXAMPLES and SCHEMATHESIS_SEED give a deeper or another run.
SCHEMATHESIS_ROUTES picks operations by a pattern.
"""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from urllib.parse import quote
from uuid import uuid4

import httpx
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from tests.support.model_server import ModelServer
from tests.support.receiver import Receiver
from tests.support.stocked import Stock, sealed_server
from tests.support.twilio import Twilio
from tests.support.waiting import eventually

schemathesis = pytest.importorskip("schemathesis", reason="the heavy group is not installed")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(3000),
    pytest.mark.filterwarnings("ignore:Do not use the `random` module"),
]

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 3))
SEED = int(os.environ.get("SCHEMATHESIS_SEED", 0))
ROUTES = os.environ.get("SCHEMATHESIS_ROUTES", "")

# What Python, JSON and Postgres disagree about, which chance would seldom find.
AWKWARD = [
    *("a\x00b", "\ud800", "", " ", "%", "{", "²", "9" * 5000, "https://[", "../x"),
    *(-1, 0, 2**31, 2**63, 10**400, 1e308, 1e-320, "nan", "inf", None, True, [], {}, [None], [[]]),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "0001-01-01", "9999-12-31"),
]


@pytest.fixture(scope="module")
def stand_ins():
    with ModelServer({}) as model, Twilio() as twilio, Receiver() as receiver:
        yield model, twilio, receiver


@pytest.fixture(scope="module")
def bystander():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def sealed(tmp_path_factory, stand_ins, bystander):
    """Its outbound guard would let the bystander through, so that only the seal stands in the way."""
    model, twilio, _ = stand_ins
    hosts = [httpx.URL(each.url).netloc.decode() for each in (*stand_ins, bystander)]
    allowed = ",".join([*hosts, hosts[2].replace("127.0.0.1", "localhost")])
    options = model.settings() | twilio.settings | {"allowed_hosts": allowed}
    with sealed_server(tmp_path_factory.mktemp("sealed"), stand_ins, **options) as server:

        def relayed_to(url):
            return server.agent(relay_url=url).post({"call_id": "c1", "events": []}).status_code

        eventually(lambda: server.http.get("/readyz").is_success)
        # Before anything generated is sent.
        assert relayed_to(stand_ins[2].url) == 200
        assert relayed_to(bystander.url) == 502 and not bystander.requests
        assert relayed_to(stand_ins[2].url.replace("127.0.0.1", "localhost")) == 502
        yield server


class Trial:
    """One operation's requests."""

    def __init__(self, operation, stock):
        self.operation, self.stock = operation, stock
        self.statuses, self.faults = Counter(), {}
        self.body = stock.body_for(operation.path) if operation.method.upper() != "GET" else None
        self.query_names = [each.name for each in operation.query]

    def run(self):
        for mode in schemathesis.GenerationMode:

            @seed(SEED)
            @settings(max_examples=EXAMPLES, phases=[Phase.generate], derandomize=False)
            @given(self.operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=True))
            def send_generated(case, chance):
                self._send_with_variations(case, chance)

            # An operation with no parameters cannot be got wrong.
            with suppress(Unsatisfiable, schemathesis.core.control.SkipTest):
                send_generated()

    def _send_with_variations(self, case, chance):
        generated = case.body if isinstance(case.body, dict | list | str | int | float) else None
        path, query = dict(case.path_parameters or {}), dict(case.query or {})
        real = {name: self._real(name) or value for name, value in path.items()}
        known = {name: self.stock.id_for(name) or value for name, value in query.items()}
        body = self.body or generated
        self._send(real, query, generated)
        self._send(real, {}, body)
        if path:
            self._send(real | {(name := chance.choice(sorted(path))): path[name]}, known, body)
            self._send(real | {name: chance.choice(AWKWARD)}, {}, body)
        if isinstance(self.body, dict) and isinstance(generated, dict) and generated:
            self._send(real, known, self.body | {(name := chance.choice(sorted(generated))): generated[name]})
        for name in chance.sample(self.query_names, min(3, len(self.query_names))):
            self._send(real, {name: chance.choice(AWKWARD)}, body)
        for _ in range(3 if body else 0):
            self._send(real, {}, _spoilt(body, chance))

    def _real(self, name):
        is_for_a_live_call = (name, self.operation.path) == ("call_id", "/v1/calls/{call_id}/whispers")
        return self.stock.id_for("live_call_id" if is_for_a_live_call else name)

    def _send(self, path, query, body, tries=3):
        url = self.operation.path.format(**{name: _in_url(value) for name, value in path.items()})
        pairs = [
            f"{_in_url(name)}={_in_url(each)}"
            for name, value in query.items()
            for each in (value if isinstance(value, list) else [value])
        ]
        content = b"" if body is None else json.dumps(body, default=repr).encode()
        request = (self.operation.method.upper(), f"{url}?{'&'.join(pairs)}", content)
        headers = {"Idempotency-Key": uuid4().hex, "Content-Type": "application/json"}
        try:
            response = self.stock.account.api.request(*request[:2], content=content, headers=headers)
        except httpx.InvalidURL:
            return
        except httpx.TransportError as error:
            self.faults.setdefault(repr(error), repr(request)[:600])
            return
        # The database is up, so a request that always says otherwise has hidden an error of its own.
        blames_the_database = "database is not available" in response.text
        if blames_the_database and tries > 1:
            self._send(path, query, body, tries - 1)
            return
        self.statuses[response.status_code] += 1
        is_without_advice = response.status_code in (429, 503) and "Retry-After" not in response.headers
        if response.status_code == 500 or is_without_advice or blames_the_database:
            self.faults[f"{response.status_code} #{len(self.faults) % 3}"] = repr(request)[:600]


def _in_url(value):
    text = value if isinstance(value, str) else json.dumps(value, default=repr)
    return quote(text, safe="", errors="surrogatepass")


def _spoilt(value, chance):
    """With one part, at any depth, made awkward."""
    if isinstance(value, dict) and value:
        name = chance.choice(sorted(value))
        return value | {
            name: _spoilt(value[name], chance) if chance.random() < 0.8 else chance.choice(AWKWARD)
        }
    if isinstance(value, list) and value:
        return [_spoilt(value[0], chance), *value[1:]]
    return chance.choice(AWKWARD)


def test_no_generated_request_draws_a_500(sealed, stand_ins):
    schema = schemathesis.openapi.from_dict(sealed.http.get("/openapi.json").json())
    trials, stock = [], Stock(sealed, *stand_ins)
    for result in schema.get_all_operations():
        if re.search(ROUTES, result.ok().label):
            trials.append(trial := Trial(result.ok(), stock))
            trial.run()
            print(trial.operation.label, dict(trial.statuses), trial.faults or "", flush=True)
            if trial.operation.method.upper() != "GET":
                assert stock.account.api.get("/v1/keys").is_success
                stock = Stock(sealed, *stand_ins)

    assert {each.operation.label: each.faults for each in trials if each.faults} == {}, sealed.output[
        -20_000:
    ]
    served = [each for each in trials if any(status < 300 for status in each.statuses)]
    assert len(served) >= 0.8 * len(trials), "the requests no longer get past the routes' first checks"
