from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agent_factory.simulation.writing import suite_as_yaml
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.testing.suites import read_suite_file, read_suites

EXAMPLE = (Path(__file__).parents[3] / "examples/scenarios-prompt.yaml").read_text()
HEAD = "target:\n  prompt: Hi.\n  tools: [{name: pay, parameters: {type: object, properties: {id: {}}}}]\n"
ONE = f"{HEAD}scenarios:\n  - name: One\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", overrides=None, patterns=()):
        (path := tmp_path / "suite.yaml").write_bytes(text.encode(encoding))
        [suite] = read_suites([path], overrides or {}, patterns)
        return suite

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_suite(read, encoding):
    text = EXAMPLE.replace("shop", "café")
    assert read(text.replace("\n", "\r\n"), encoding).body == read(text).body


def test_what_a_caller_says_stays_as_it_was_typed(read):
    lines = ["yes", "No", "3:00", "true", "null", "~", "42", "1.50", "007", "1e5", "2030-01-02", "+1415"]
    text = ONE + f"    script: [{', '.join(lines)}]\n    expect: [says: 1.50]\n"
    [scenario] = read(text + "    stubs: {pay: {result: {name: 1.50, paid: true}}}\n").body["scenarios"]
    assert (scenario["script"], scenario["expect"]) == (lines, [{"says": "1.50"}])
    assert scenario["stubs"]["pay"]["result"] == {"name": 1.5, "paid": True}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ONE, r":5: scenarios.0: needs a `script`, or a `goal`"),
        (ONE + "    script:\n      - Hi\n      - Listen: no\n", r":8: scenarios.0.script.1: .* in quotes"),
        (ONE + "    script: Hi\n    expects: []\n", r":7: scenarios.0.expects: Extra inputs"),
        (ONE + "    script: Hi\n    expect:\n      - says:\n", r":8: .*needs a value"),
        (ONE + "    script: Hi\n    expect:\n      - never_calls: pey\n", r":8: .*unknown tool 'pey'.*: pay"),
        (ONE + "    script: Hi\n    expect: [{calls: pay, with: {ib: 1}}]\n", r":7: .*unknown argument 'ib'"),
        (ONE + "    script: Hi\n    expect: [stage: end]\n", r":7: .*unknown stage 'end'"),
        (ONE + "    script: Hi\n    stubs:\n      pay: {}\n", r":8: .*exactly one of"),
        (ONE + "    script: Hi\n  - name: One\n    script: Hi\n", r":7: .*'One' is used twice"),
        (ONE + "\tscript: Hi\n", r":6: not valid YAML: it allows no tab"),
        (ONE + "    script: Hi\ndirective_version: 2\n", r": only an agent on the server"),
        ("target:\n  agent_file: gone.yaml\n", r":2: target.agent_file: there is no file 'gone.yaml'"),
        ("target:\n  endpoint:\n    api_key: ${NOT_SET_ANYWHERE}\n", r":3: .*NOT_SET_ANYWHERE is not set"),
        ("scenarios: [{name: One, script: Hi}]\n", r": target: Field required"),
        ("name: An agent\n", r": not a suite"),
        ("", r": expected one suite's settings"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(read, text, complaint):
    with pytest.raises(StartupError, match=rf"suite\.yaml{complaint}"):
        read(text)


def test_only_the_targets_key_is_taken_from_the_environment(read, monkeypatch):
    monkeypatch.setenv("THE_KEY", "sk-1")
    head = HEAD + '  endpoint: {base_url: "http://127.0.0.1:1", api_key: "${THE_KEY}"}\n'
    body = read(
        head + 'stubs: {pay: {result: {api_key: "${THE_KEY}"}}}\nscenarios: [{name: A, script: Hi}]'
    ).body
    assert body["target"]["endpoint"]["api_key"] == "sk-1"
    assert body["stubs"]["pay"]["result"] == {"api_key": "${THE_KEY}"}


def test_options_choose_scenarios_and_replace_settings(read):
    suite = read(EXAMPLE + "repeats: 2\n", overrides={"repeats": 3}, patterns=["SHIPPED", "cancelling*"])
    assert [each["name"] for each in suite.body["scenarios"]] == [
        "The order has shipped",
        "Cancelling times out",
    ]
    assert (suite.body["repeats"], suite.place_in_file(["scenarios", "0"])) == (3, ("scenarios", 1))
    with pytest.raises(StartupError, match="No scenario's name matches 'refund'"):
        read(EXAMPLE, patterns=["shipped", "refund"])


def test_the_limit_on_calls_counts_only_the_chosen_scenarios(read):
    text = f"{HEAD}scenarios:\n" + "".join(f"  - {{name: Case {n}, script: Hi}}\n" for n in range(60))
    assert len(read(text, overrides={"repeats": 20}, patterns=["case 59"]).body["scenarios"]) == 1
    with pytest.raises(StartupError, match="at most 1,000 calls, and this would make 1,200"):
        read(text, overrides={"repeats": 20}, patterns=["case"])


def test_a_folder_gives_its_suites_and_passes_over_agents_files(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "desk.yaml").write_text("name: Desk\n")
    (tmp_path / "more/b.yml").write_text(
        "target: {agent_file: ../desk.yaml}\nscenarios: [{name: A, script: Hi}]"
    )
    (tmp_path / "a.yaml").write_text("target: {agent: 12}\nscenarios: [{name: A, script: Hi}]")
    suites = read_suites([tmp_path, tmp_path / "a.yaml"], {}, ())
    assert [(each.name, each.stored_agent) for each in suites] == [("a", "12"), ("b", None)]
    (tmp_path / "desk.yaml").write_text("name: Desk\nmode: loud\n")
    with pytest.raises(StartupError, match=r"desk\.yaml:2: mode"):
        read_suites([tmp_path], {}, ())


def test_two_suites_of_one_name_are_refused(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(EXAMPLE)
    with pytest.raises(StartupError, match="named 'Order line' too"):
        read_suites([tmp_path], {}, ())


@given(
    st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(["1e5", "-2", "yes", "~", "a: b", ""])
)
@example("one\n two\n")
@example("\x1b[2J\u202e")
def test_a_written_suite_reads_back_the_same(tmp_path_factory, text):
    suite = {"scenarios": [{"script": [text], "stubs": {"pay": {"result": [text, 1e20, None, {"a": text}]}}}]}
    written = suite_as_yaml(suite, [text])
    (path := tmp_path_factory.getbasetemp() / "written.yaml").write_text(written)
    assert read_suite_file(path).fields == suite
    assert "\x1b" not in written and "\u202e" not in written
