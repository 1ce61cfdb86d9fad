"""Where an agent's talking model is, and how the proxy treats its requests."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from agent_factory.fields import Name, Seconds, Secret, Sentence, Strict, Url

NoteRole = Literal["system", "developer", "user", "inline"]
ThinkingSwitch = Literal[
    "reasoning_effort", "reasoning", "thinking", "enable_thinking", "chat_template_kwargs"
]

_THINKING_OFF: dict[ThinkingSwitch, Any] = {
    "reasoning_effort": "none",
    "reasoning": {"enabled": False},
    "thinking": {"type": "disabled"},
    "enable_thinking": False,
    "chat_template_kwargs": {"enable_thinking": False},
}


class Target(Strict):
    """One OpenAI-compatible endpoint. `model` and `extra_body` take the place of the request's own values."""

    base_url: Url
    api_key: Secret | None = Field(default=None, exclude=True, repr=False)
    model: Name | None = None
    note_role: NoteRole = "system"
    thinking_off: ThinkingSwitch | None = None
    starts_in_thought: bool = False
    extra_body: dict[str, Any] = {}
    drop_fields: list[Name] = Field(default=[], max_length=100)
    timeout_seconds: Seconds = 60

    @field_validator("extra_body", "drop_fields")
    @classmethod
    def _leaves_the_conversation(cls, names: Any) -> Any:
        if "messages" in names or "stream" in names:
            raise ValueError("cannot name messages or stream")
        return names

    @property
    def completions_url(self) -> str:
        path, mark, query = self.base_url.partition("?")
        return f"{path.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"

    def parameters(self, asked: dict[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in asked.items() if name not in self.drop_fields}
        if self.model:
            sent["model"] = self.model
        if self.thinking_off:
            off, given = _THINKING_OFF[self.thinking_off], sent.get(self.thinking_off)
            is_shared = self.thinking_off == "chat_template_kwargs" and isinstance(given, dict)
            sent[self.thinking_off] = given | off if is_shared else off
        return sent | self.extra_body


class Upstream(Target):
    fallback: Target | None = None

    def urls(self) -> dict[str, str]:
        fallback = {"fallback.base_url": self.fallback.base_url} if self.fallback else {}
        return {"base_url": self.base_url, **fallback}

    def secret_fields(self) -> dict[str, Any]:
        fallback = {"fallback": {"api_key": self.fallback.api_key}} if self.fallback else {}
        return {"api_key": self.api_key, **fallback}


class Hedge(Strict):
    after_ms: int = Field(ge=1, le=60_000)
    copies: int = Field(default=1, ge=1, le=4)


class SocketSettings(Strict):
    """What a platform leaves to its custom LLM when it sends only the transcript."""

    system_prompt: Annotated[str, StringConstraints(max_length=200_000)] = ""
    greeting: Annotated[str, StringConstraints(max_length=2000)] = ""
    may_end_call: bool = False


class ProxySettings(Strict):
    deadline_ms: int = Field(default=200, ge=10, le=10_000)
    hedge: Hedge | None = None
    sentence_gate: bool = False
    gate_line: Sentence | None = None
    socket: SocketSettings = SocketSettings()
