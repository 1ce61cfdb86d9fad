"""Where a model is served, and how a request to it can be turned away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def url(self) -> str:
        return self.base_url or OPENAI_URL

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    def with_options(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """The operator's options win, and a null removes. Either token limit replaces both of ours."""
        replaced = dict.fromkeys(_TOKEN_LIMITS if any(map(self.options.get, _TOKEN_LIMITS)) else ())
        merged = {**request, **replaced, **self.options}
        return {name: value for name, value in merged.items() if value is not None}


class Rejected(Exception):
    """`status` is None where no whole HTTP answer came."""

    def __init__(self, status: int | None, complaint: str, retry_after: float | None = None) -> None:
        super().__init__(complaint if status is None else f"HTTP {status}: {complaint}")
        self.status = status
        self.retry_after = retry_after
