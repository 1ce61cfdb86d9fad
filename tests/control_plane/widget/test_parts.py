import numpy as np
import pytest
from pydantic import ValidationError
from starlette.requests import HTTPConnection

from control_plane.settings import Settings
from control_plane.widget.admission import visitor_address
from control_plane.widget.listening import Listener, Onset, Utterance
from control_plane.widget.replies import whole_sentences
from control_plane.widget.settings import WidgetSettings
from tests.support.speech_server import RATE, hum, samples_of, silence


def lengths_heard(samples, piece=1601):
    listener = Listener()
    found = [each for at in range(0, len(samples), piece) for each in listener.feed(samples[at : at + piece])]
    assert all(isinstance(each, Onset) for each in found[::2])
    return [len(samples_of(each.wav)) / RATE for each in found if isinstance(each, Utterance)]


def with_noise(samples, level):
    clean = np.frombuffer(samples, "<i2")
    return (clean + np.random.default_rng(1).normal(0, level, len(clean))).astype("<i2").tobytes()


@pytest.mark.parametrize("noise", [0, 100, 600])
def test_a_short_pause_stays_inside_an_utterance_and_a_long_one_ends_it(noise):
    samples = silence(1) + hum(1) + silence(0.4) + hum(1) + silence(1.5) + hum(0.5) + silence(1)
    assert lengths_heard(with_noise(samples, noise)) == pytest.approx([3.4, 1.5], abs=0.15)


@pytest.mark.parametrize(
    "samples",
    [silence(3), with_noise(silence(5), 3000), silence(1) + with_noise(silence(0.06), 5000) + silence(2)],
    ids=["silence", "a fan", "a click"],
)
def test_what_is_not_speech_starts_nothing(samples):
    assert list(Listener().feed(samples)) == []


def test_an_endless_speech_is_cut_at_thirty_seconds():
    assert lengths_heard(silence(1) + hum(35) + silence(1))[0] == 30


@pytest.mark.parametrize(
    ("text", "ready"),
    [
        ("Hello. I am", ["Hello. "]),
        ("See Dr. Lee at 3.30 today", []),
        ("Yes! Is it? It is.", ["Yes! ", "Is it? "]),
        ("word " * 100, ["word " * 80]),
        ("字" * 500, ["字" * 400]),
    ],
)
def test_only_whole_sentences_are_spoken(text, ready):
    assert whole_sentences(text) == ready


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("https://WWW.Example.com/", "https://www.example.com"),
        ("https://example.com:443", "https://example.com"),
        ("http://localhost:3000", "http://localhost:3000"),
        ("http://[::1]:3000", "http://[::1]:3000"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_origins_are_kept_as_browsers_send_them(written, kept):
    assert WidgetSettings(origins=[written]).origins == [kept]


@pytest.mark.parametrize(
    "written",
    [
        "*",
        "null",
        "example.com",
        "https://*.example.com",
        "https://example.com/help",
        "ftp://a",
        "http://a:x",
    ],
)
def test_what_is_not_one_origin_is_refused(written):
    with pytest.raises(ValidationError, match=r"origins\.0"):
        WidgetSettings(origins=[written])


@pytest.mark.parametrize(
    ("forwarded", "hops", "address"),
    [
        ("203.0.113.9", 0, "192.0.2.1"),
        ("198.51.100.7, 203.0.113.9", 1, "203.0.113.9"),
        ("198.51.100.7, 203.0.113.9", 2, "198.51.100.7"),
        ("203.0.113.9", 2, "192.0.2.1"),
        ("unknown", 1, "192.0.2.1"),
        ("203.0.113.9:5123", 1, "203.0.113.9"),
        ("::ffff:203.0.113.9", 1, "203.0.113.9"),
        ("[2001:db8::1:2]:443", 1, "2001:db8::/64"),
    ],
)
def test_a_forwarded_address_counts_only_behind_declared_proxies(forwarded, hops, address):
    scope = {
        "type": "http",
        "client": ("192.0.2.1", 1),
        "headers": [(b"x-forwarded-for", forwarded.encode())],
    }
    assert visitor_address(HTTPConnection(scope), hops) == address


def test_the_speech_key_stays_with_its_own_address():
    shared = Settings(speech_api_key="key")
    apart = Settings(speech_api_key="key", transcription_base_url="http://127.0.0.1:9/v1")
    assert (shared.transcription_endpoint().api_key, apart.transcription_endpoint().api_key) == ("key", None)
    with pytest.raises(ValidationError, match="SIDECAR_SPEECH_BASE_URL"):
        Settings(transcription_api_key="key")
