from typing import Any

from pydantic import Field

from control_plane.agents.fields import Secret, Strict, Url


class Upstream(Strict):
    base_url: Url
    api_key: Secret | None = Field(default=None, exclude=True, repr=False)

    def urls(self) -> dict[str, str]:
        return {"base_url": self.base_url}

    def secret_fields(self) -> dict[str, Any]:
        return {"api_key": self.api_key}


class ProxySettings(Strict):
    sentence_gate: bool = False
