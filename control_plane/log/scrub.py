"""What input loses before it is stored: credentials, audio, and the signatures of links."""

import re
from functools import lru_cache
from typing import Any

CREDENTIAL = "[credential]"
AUDIO = "[audio]"

_SECRET_NAME = re.compile(
    r"(?:secrets?|password|passwd|passphrase|token|authorization|cookie|signature|credentials?|headers"
    r"|(?:api|access|private|secret|public|auth|signing|subscription)key"
    r"|(?:control|listen|join|websocket|webcall)url|handle)$"
)
_NOT_LETTER = re.compile(r"[^a-z]+")
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]{1,80},)?[A-Za-z0-9+/_-]{200,}={0,2}")
_AUDIO_NAMES = frozenset({"audio", "audiobase64", "audio_base_64", "full_audio", "user_audio_chunk"})
_URL = re.compile(r"\b(https?|wss?)://(?:[^\s/@\"']{1,500}@)?([^\s/?#\"'\\]+)([^\s?#\"'\\]*)(\?[^\s\"'\\]*)?")
_BEARER = re.compile(r"\b(Bearer|Basic) [\w.~+/=-]{12,}")
_SECRET_IN_JSON_TEXT = re.compile(
    r"""(?i)((?:secret|password|token|api_?key|authorization)\\{0,3}["']\s?:\s?\\{0,3}["'])[^"'\\]{1,2000}"""
)
# A path can be the whole credential, as it is in our own URLs.
_TOKEN_IN_PATH = re.compile(r"[\w-]{20,}")


def hidden_field(name: str, value: Any) -> str | None:
    """What to store in place of a field that must not be stored."""
    if not value or type(value) not in (str, dict, list):
        return None
    if isinstance(value, str) and name.lower() in _AUDIO_NAMES:
        return AUDIO
    return CREDENTIAL if _names_a_secret(name[-60:]) else None


@lru_cache(maxsize=2048)
def _names_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(_NOT_LETTER.sub("", name.lower())) is not None


def scrub_text(text: str) -> str:
    if len(text) < 16:
        return text
    if len(text) >= 200 and _BASE64.fullmatch(text):
        return AUDIO
    if "://" in text:
        text = _URL.sub(lambda url: f"{url[1]}://{url[2]}{_TOKEN_IN_PATH.sub('-', url[3])}", text)
    return _without_secrets(text)


def scrub_tool_data(value: Any) -> Any:
    """Arguments or a result, less credentials and audio. Links stay whole, since they can be evidence."""
    if isinstance(value, dict):
        return {name: hidden_field(name, item) or scrub_tool_data(item) for name, item in value.items()}
    if isinstance(value, list):
        return [scrub_tool_data(item) for item in value]
    return _without_secrets(value) if isinstance(value, str) else value


def _without_secrets(text: str) -> str:
    if '"' in text or "'" in text:
        text = _SECRET_IN_JSON_TEXT.sub(rf"\1{CREDENTIAL}", text)
    return _BEARER.sub(rf"\1 {CREDENTIAL}", text) if "Bearer " in text or "Basic " in text else text
