import json
from datetime import date

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from agent_factory.tools import BUILT_IN_NAMES, ToolSettings, declarations, specs
from agent_factory.tools.schemas import checked_schema, faults_in
from agent_factory.tools.signing import signed_headers
from reducer.truth.tools import check_declarations

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
DIARY = {"timezone": "Europe/London", "hours": {"mon": "09:00-17:00"}}
TOOL = {"name": "place_order", "description": "Order.", "url": "https://shop.example/order"}


def with_property(schema, **more):
    return {"type": "object", "properties": {"a": schema}, **more}


def test_every_built_in_tool_has_a_valid_schema_and_declaration():
    settings = ToolSettings(
        appointments=DIARY, sms={}, transfers=[{"name": "desk", "number": "+1 415 555 0123"}], knowledge="Hi."
    )
    assert tuple(specs(settings)) == BUILT_IN_NAMES
    check_declarations(declarations(settings))
    for spec in specs(settings).values():
        Draft202012Validator.check_schema(spec.for_model()["function"]["parameters"])
    assert list(specs(ToolSettings())) == ["take_message", "end_call"]


def test_a_dump_is_json_that_loads_again_and_holds_no_secret():
    diary = DIARY | {"closures": [date(2030, 1, 1), {"first": "2030-02-01", "last": date(2030, 2, 3)}]}
    settings = ToolSettings(http=[TOOL], signing_secret=SECRET, appointments=diary)
    dump = json.dumps(settings.model_dump())
    assert SECRET not in dump + repr(settings)
    assert ToolSettings(**json.loads(dump), **settings.secret_fields()) == settings
    assert list(ToolSettings(**json.loads(dump)).missing_secrets()) == ["signing_secret"]
    assert settings.missing_secrets() == {}
    assert settings.urls() == {"http.0.url": TOOL["url"]}


@pytest.mark.parametrize(
    ("fields", "place", "cause"),
    [
        ({"http": [TOOL, TOOL]}, "http", "used twice"),
        ({"http": [TOOL | {"name": "Send_SMS"}]}, "http.0", "built-in"),
        ({"http": [TOOL | {"success": "ok ==="}]}, "http.0", "JMESPath"),
        ({"http": [TOOL | {"parameters": {"type": "array"}}]}, "http.0.parameters", "object"),
        ({"signing_secret": "short"}, "signing_secret", "base64"),
        ({"transfers": [{"name": "desk", "number": "555 0123"}]}, "transfers.0.number", "country code"),
        ({"sms": {"other_numbers_in": ["UK"]}}, "sms.other_numbers_in", "country codes"),
        ({"appointments": DIARY | {"timezone": "../Mars"}}, "appointments.timezone", "IANA"),
        ({"appointments": DIARY | {"hours": {"mon": "17:00-09:00"}}}, "appointments.hours.mon.0", "one day"),
        ({"appointments": DIARY | {"closures": ["2030-02-30"]}}, "appointments.closures.0.first", "range"),
    ],
)
def test_a_fault_is_refused_with_its_place(fields, place, cause):
    with pytest.raises(ValidationError) as raised:
        ToolSettings(**fields)
    (error,) = raised.value.errors()
    assert ".".join(map(str, error["loc"])) == place
    assert cause in error["msg"]


def multiplying():
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 9} for n in range(4)}
    return with_property({"$ref": "#/$defs/d0"}, **{"$defs": levels | {"d4": {}}})


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (with_property({"type": "strng"}), "properties.a.type"),
        (with_property({"$ref": "https://schemas.example/a.json"}), "nothing is fetched"),
        (with_property({"$ref": "#/$defs/gone"}), "does not define"),
        (with_property({}, **{"$defs": {"b": {"$ref": "#/$defs/b"}}}), "refers to itself"),
        (with_property({"$id": "https://schemas.example/"}), "not supported"),
        (with_property({"pattern": "(?=a)"}), "look-around"),
        (with_property({"const": date(2030, 1, 1)}), "not JSON"),
        (multiplying(), "500 parts"),
    ],
)
def test_unusable_schemas(schema, cause):
    with pytest.raises(ValueError, match=cause):
        checked_schema(schema)


def test_arguments_are_checked_through_references_and_patterns_never_backtrack():
    schema = checked_schema(
        with_property(
            {"$ref": "#/$defs/code"},
            **{
                "$schema": "http://json-schema.org/draft-07/schema#",
                "$defs": {"code": {"pattern": "^(a+)+$"}},
            },
        )
    )
    assert faults_in({"a": "aaa"}, schema) == []
    assert faults_in({"a": "a" * 5000 + "b"}, schema) == ["a: does not match '^(a+)+$'"]


def test_the_signature_is_that_of_the_standard_webhooks_test_vector():
    headers = signed_headers(SECRET, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
