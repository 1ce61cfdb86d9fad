import json
from pathlib import Path

import pytest

from sidecar_oracle.agents.applying import checked
from sidecar_oracle.agents.files import read_agent_file
from sidecar_oracle.private.errors import StartupError

EXAMPLE = (Path(__file__).parents[3] / "examples/receptionist.yaml").read_text()
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "agent.yaml").write_bytes(text.encode(encoding))
        return read_agent_file(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_agent(read, encoding):
    text = EXAMPLE.replace("Harbour", "Café")
    assert read(f"---\n{text}\n---\n".replace("\n", "\r\n"), encoding).fields == read(text).fields


def test_a_pasted_fence_is_ignored(read):
    assert read(f"```yaml\n{EXAMPLE}```\n").fields == read(EXAMPLE).fields


def test_json_with_tabs_is_the_same_agent_and_has_lines(read):
    fields = read(EXAMPLE).fields
    assert read(json.dumps(fields, indent="\t")).fields == fields
    with pytest.raises(StartupError, match=r"agent\.yaml:3: colour: Extra"):
        checked(read('{\n\t"name": "A",\n\t"colour": "red"\n}'))


def test_values_keep_their_spelling(read):
    text = "a: [+12025550143, 0123, 9:30, NO, 2027-01-01, '7', 7, 1.5, true, null]\nb:\nc: {<<: {x: 1}, y: 2}"
    assert read(text).fields == {
        "provider": "factory",
        "a": ["+12025550143", "0123", "9:30", "NO", "2027-01-01", "7", 7, 1.5, True, None],
        "c": {"x": 1, "y": 2},
    }


def test_a_secret_may_come_from_the_environment(read, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "sk-1")
    fields = read("name: ${MODEL_KEY}\nupstream:\n  api_key: ${MODEL_KEY}").fields
    assert (fields["name"], fields["upstream"]["api_key"]) == ("${MODEL_KEY}", "sk-1")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (EXAMPLE.replace("[send_sms]", "[send_fax]"), r":30: conversation.stages.2.tools.0: unknown tool"),
        (
            EXAMPLE.replace("to: book", "to: welcome"),
            r":18: conversation.stages.1: stage 'book' is unreachable",
        ),
        (EXAMPLE.replace("America/", "Amerika/"), r":34: toolbox.appointments.timezone: must be an IANA"),
        ("name: A\nname: B", ":2: name is given twice"),
        ("name: A\nconversation:\n\tgreeting: Hi", ":3: not valid YAML: it allows no tab"),
        ("name: A\nconversation:\n  greeting: {{name}}", ":3: text that begins with . or . needs quotes"),
        ("name: A\n---\nname: B", ":3: a second document"),
        ("name: A\nwebhook_secret: ${NOT_SET_ANYWHERE}", ":2: webhook_secret: NOT_SET_ANYWHERE is not set"),
        ("name:\xa0A\nmode: coach", "line 1 has a no-break space"),
        ("# nothing", "expected one agent's settings"),
        ("a: &a [*a]", "too large or too deep"),
        (BOMB, "too large or too deep"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_names_its_line(read, text, complaint):
    with pytest.raises(StartupError, match=complaint):
        checked(read(text))
