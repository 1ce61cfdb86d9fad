"""How an operator connects a platform. Text between backticks is typed as it stands."""

from typing import Literal

from msgspec import Struct

TokenUse = Literal["webhook", "stream", "llm", "pull"]


class Step(Struct, frozen=True):
    """`url` is the agent's URL that this step pastes.

    In a `snippet`, `<webhook_url>`, `<stream_url>`, `<llm_url>`, `<pull_url>` and `<agent>` stand for the
    agent's own.
    """

    text: str
    url: TokenUse | None = None
    snippet: str | None = None


class Check(Struct, frozen=True):
    """Something that must be so on the platform's side, and what is lost without it."""

    text: str
    why: str | None = None
    unverified: bool = False


class Way(Struct, frozen=True, kw_only=True):
    """`needs` are fields of the agent that must be set, with a dot for each level."""

    id: str
    title: str
    summary: str
    steps: tuple[Step, ...]
    checklist: tuple[Check, ...]
    needs: tuple[str, ...] = ()
    caution: str | None = None


class Setting(Struct, frozen=True):
    name: str
    label: str
    hint: str


class Guide(Struct, frozen=True, kw_only=True):
    """The first way is the usual one. `command` does the first way's steps for the operator.

    `secrets` are those of the agent's that this platform has a use for. `options` are its `provider_options`.
    """

    summary: str
    ways: tuple[Way, ...]
    command: str | None = None
    secrets: tuple[Setting, ...] = ()
    options: tuple[Setting, ...] = ()
    unverified: tuple[str, ...] = ()

    def uses(self, url: TokenUse) -> bool:
        return any(
            step.url == url or f"<{url}_url>" in (step.snippet or "")
            for way in self.ways
            for step in way.steps
        )
