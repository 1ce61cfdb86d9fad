"""Factory agents: their files, tools, phone, call lists and widget."""

import csv
import json
import re

import pytest
import yaml

from tests.manual.pages import assert_shaped_like, shows
from tests.support.factory import calls, chat, factory_agent
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.slow


@shows("factory.md", starting="sidecar chat", fault="desk.yaml:")
def test_applying_and_chatting(reader, starting, fault):
    shown = reader.run(starting, typed="Where can I park?\n")
    assert "Thank you for calling Harbour Dental" in shown and "behind the building" in shown

    reader.save("desk.yaml", reader.read("examples/receptionist.yaml").replace("send_sms", "send_fax"))
    complaint = reader.run("sidecar agents apply desk.yaml --check", status=1)
    assert fault.text.strip().removesuffix(" ...") in complaint


@shows("factory-tools.md", toolbox="toolbox:", posted='"tool.call"')
def test_a_toolbox_and_what_a_tool_is_sent(reader, operator, toolbox, posted):
    fields = yaml.safe_load(toolbox.replacing({"https://clinic.example": operator.url}))
    with ModelServer() as talker:
        talker.script(calls("order_refill", **posted.json["data"]["arguments"]))
        with chat(factory_agent(reader.server, talker, oracle={"enabled": False}, **fields)) as visitor:
            visitor.say("I need a refill.")
    assert_shaped_like(posted.json, operator.wait_for(1)[0].json)


@shows("phone.md", dialling="/phone/calls")
@shows("campaigns.md", calling="/campaigns", leads="first_name")
def test_a_number_a_dial_and_a_call_list(reader, twilio, dialling, calling, leads):
    agent = reader.server.agent("factory")
    reader.run(dialling, AGENT=agent.id)
    call = twilio.dialled("+14155550134")
    assert "How can I help you" in call.hear().replace(", how", " How")
    call.hang_up()

    reader.save("leads.csv", leads.text)
    shown = reader.run(calling.text.replace("contacts.csv", "contacts.csv > contacts.csv"), AGENT=agent.id)
    assert '"added":2' in shown and '"status":"running"' in shown
    assert len(list(csv.DictReader(reader.read("contacts.csv").splitlines()))) == 2


@shows("widget.md", asking="/widget\n", tag="<script")
def test_the_widgets_tag(reader, asking, tag):
    agent = reader.server.agent("factory")
    shown = reader.run(asking, {"https://www.example.com": "https://127.0.0.1"}, AGENT=agent.id)
    real = tag.replacing({"https://sidecar.example.com": reader.server.url}).strip()
    assert json.dumps(real)[1:-1] in re.sub(r"scw_[\w-]+", "scw_...", shown)
