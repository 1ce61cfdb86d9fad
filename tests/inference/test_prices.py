import pytest

from inference.prices import Prices


@pytest.fixture
def table(tmp_path):
    def table(text):
        (tmp_path / "prices.toml").write_text(text)
        return Prices.load(tmp_path / "prices.toml")

    return table


@pytest.mark.parametrize(
    "name", ["gpt-4o-mini", "GPT-4o-mini", "openai/gpt-4o-mini", "gpt-4o-mini-2024-07-18"]
)
def test_a_model_is_known_by_its_usual_names(name):
    assert Prices.load()(name, 10**6, 10**6) == 0.75


@pytest.mark.parametrize("name", ["gpt-4o-mini-tts", "ft:gpt-4o-mini:clinic", "reseller/gpt-4o-mini", ""])
def test_a_likeness_is_not_a_price(name):
    assert Prices.load()(name, 1, 1) is None


def test_a_snapshot_with_a_price_of_its_own_keeps_it():
    assert Prices.load()("gpt-4o-2024-05-13", 10**6, 0) == 5


def test_the_operators_file_adds_and_replaces(table):
    prices = table(
        '"local:8b" = { input = 0, output = 0 }\n"gpt-4o" = { input = 1, output = 2, up_to = 100 }'
    )
    assert prices("local:8b", 50, 50) == 0
    assert prices("gpt-4o", 100, 100, cached_input_tokens=500) == 0.0003
    assert prices("gpt-4o", 101, 0) is None
    assert prices("gpt-4o-mini", 10**6, 0) == 0.15


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not TOML"),
        ("a = { input = 1 }", "output"),
        ("a = { input = -1, output = 1 }", ">= 0"),
        ("a = { input = nan, output = 1 }", "input"),
        ("a = { input = 1, output = 1, cached = 1 }", "unknown field"),
        ("gpt-4.1 = { input = 1, output = 1 }", "name in quotes"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(table, text, cause):
    with pytest.raises(ValueError, match=cause):
        table(text)
