"""What an operator says about an agent."""

from typing import Annotated, Any, Self

import msgspec
from pydantic import Discriminator, Field, Tag, ValidationError, field_validator, model_validator
from pydantic_core import InitErrorDetails

from adapters.registry import ADAPTERS
from adapters.vendor_api import Options
from agent_factory.fields import Criterion, Name, Seconds, Secret, Sentence, Strict, Url
from agent_factory.script import GO_TO_STAGE, Fault, Script, faults_in
from agent_factory.stages import STAGE_TOOL
from agent_factory.templates import TEMPLATE_NAMES, TemplateName, laid_over, template
from agent_factory.tools import ToolSettings, declarations, specs
from agent_factory.tools.settings import Destination
from control_plane.agents.redaction import RedactionSettings
from control_plane.directives.settings import DirectiveSettings
from control_plane.grading.settings import GradingSettings
from control_plane.memory.settings import MemorySettings
from control_plane.oracle.settings import OracleSettings
from control_plane.proxy.settings import ProxySettings, Upstream
from control_plane.telephony.settings import PhoneSettings
from control_plane.usage.settings import Caps
from control_plane.widget.settings import WidgetSettings
from reducer.config import CallConfig, Mode, ReflexName, ToolDeclaration
from reducer.truth.tools import check_declarations

_DEFAULTS = CallConfig()
_WHEN_WE_TALK: dict[str, Any] = {"conversation": {}, "toolbox": {}, "proxy": {"sentence_gate": True}}

# Told apart first, so that a fault is reported once and not for each form.
_EitherCriterion = Annotated[
    Annotated[Sentence, Tag("sentence")] | Annotated[Criterion, Tag("named")],
    Discriminator(lambda given: "named" if isinstance(given, dict | Criterion) else "sentence"),
]


class Tool(Strict):
    name: Name
    action: str | None = None
    writes: bool | None = None
    success: Sentence | None = None
    failure: Sentence | None = None
    pending: Sentence | None = None

    def fault(self) -> tuple[str, str] | None:
        """The first field that makes the declaration unusable, and why."""
        so_far: dict[str, Any] = {}
        for field, value in self.model_dump(exclude_none=True).items():
            so_far[field] = value
            try:
                check_declarations([ToolDeclaration(**so_far)])
            except ValueError as error:
                return field, str(error)
        return None


class Reflexes(Strict):
    disabled: list[ReflexName] = []
    urgent_phrases: list[Name] = Field(default=[], max_length=200)
    dead_air_seconds: Seconds = _DEFAULTS.dead_air_seconds
    tool_wait_seconds: Seconds = _DEFAULTS.tool_wait_seconds
    speaking_limit_seconds: Seconds = _DEFAULTS.speaking_limit_seconds
    evidence_wait_seconds: Seconds = _DEFAULTS.evidence_wait_seconds
    nudge_on_dead_air: bool = False


class Definition(Strict):
    """Secrets are left out of every dump, and so out of every reply and of the plain column."""

    name: Name
    provider: str
    mode: Mode = "coach"
    webhook_secret: Secret | None = Field(default=None, exclude=True, repr=False)
    provider_api_key: Secret | None = Field(default=None, exclude=True, repr=False)
    provider_options: dict[str, Any] = {}
    relay_url: Url | None = None
    relay_skips: list[Name] = Field(default=[], max_length=100)
    preamble: Sentence | None = None
    objective: Sentence | None = None
    criteria: list[_EitherCriterion] = Field(default=[], max_length=50)
    guardrails: list[Sentence] = Field(default=[], max_length=50)
    tools: list[Tool] = Field(default=[], max_length=500)
    tools_report_results: bool = False
    reflexes: Reflexes = Reflexes()
    upstream: Upstream | None = None
    proxy: ProxySettings = ProxySettings()
    memory: MemorySettings = MemorySettings()
    oracle: OracleSettings = OracleSettings()
    template: TemplateName | None = Field(default=None, exclude=True)
    conversation: Script | None = None
    toolbox: ToolSettings | None = None
    phone: PhoneSettings = PhoneSettings()
    widget: WidgetSettings = WidgetSettings()
    caps: Caps = Caps()
    redaction: RedactionSettings = RedactionSettings()
    grading: GradingSettings = GradingSettings()
    directive: DirectiveSettings = DirectiveSettings()
    holdout: float = Field(default=0.0, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _filled_in(cls, fields: Any) -> Any:
        """A template is copied in once, so a new release never changes what an agent says."""
        adapter = ADAPTERS.get(str(fields.get("provider"))) if isinstance(fields, dict) else None
        if adapter is None or not adapter.capabilities.runs_conversation:
            return fields
        if fields.get("template") in TEMPLATE_NAMES:
            fields = laid_over(template(fields["template"]), fields)
        return laid_over(_WHEN_WE_TALK, fields)

    @field_validator("provider")
    @classmethod
    def _known_provider(cls, provider: str) -> str:
        if provider not in ADAPTERS:
            raise ValueError(f"must be one of {', '.join(ADAPTERS)}")
        return provider

    @field_validator("guardrails", "criteria", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return [{"name": name, "description": description} for name, description in value.items()]
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _usable(self) -> Self:
        faults = self._conversation_faults() + self._tool_faults() + self._option_faults()
        if faults := faults + self.redaction.faults(self.reflexes.urgent_phrases):
            errors = [
                InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": ValueError(cause)})
                for place, cause in faults
            ]
            raise ValidationError.from_exception_data(type(self).__name__, errors)
        check_declarations(self.call_config().tools)
        return self

    def _tool_faults(self) -> list[Fault]:
        faults, names = [], set()
        for at, tool in enumerate(self.tools):
            if tool.name.casefold() in names:
                faults.append(Fault(("tools", at, "name"), f"tool {tool.name!r}: it is declared twice"))
            elif fault := tool.fault():
                faults.append(Fault(("tools", at, fault[0]), fault[1]))
            names.add(tool.name.casefold())
        return faults

    def _option_faults(self) -> list[Fault]:
        faults = []
        for name, value in self.provider_options.items():
            try:
                msgspec.convert({name: value}, ADAPTERS[self.provider].options_type)
            except msgspec.ValidationError as error:
                faults.append(Fault(("provider_options", name), str(error).removesuffix(f" - at `$.{name}`")))
        return faults

    def _conversation_faults(self) -> list[Fault]:
        if not ADAPTERS[self.provider].capabilities.runs_conversation:
            given = (name for name in ("template", "conversation", "toolbox") if getattr(self, name))
            return [Fault((name,), "is only for the provider factory") for name in given]
        if self.conversation is None or self.toolbox is None:
            return []
        faults = faults_in(self.conversation, specs(self.toolbox))
        return [Fault(("conversation", *place), cause) for place, cause in faults] + [
            Fault(("toolbox", "http", at, "name"), f"{GO_TO_STAGE} is the name of a built-in tool")
            for at, tool in enumerate(self.toolbox.http)
            if tool.name.casefold() == GO_TO_STAGE
        ]

    def options(self) -> Options:
        options: Options = msgspec.convert(self.provider_options, ADAPTERS[self.provider].options_type)
        return options

    def call_config(self) -> CallConfig:
        return CallConfig(
            mode=self.mode,
            sight=ADAPTERS[self.provider].capabilities.sight,
            tools=self._declarations(),
            tools_report=self.tools_report_results,
            disabled_reflexes=tuple(self.reflexes.disabled),
            urgent_phrases=tuple(self.reflexes.urgent_phrases),
            redaction=self.redaction.choice(),
            **self.reflexes.model_dump(exclude={"disabled", "urgent_phrases"}),
        )

    def _declarations(self) -> tuple[ToolDeclaration, ...]:
        """What the operator says of a tool stands over what the toolbox does."""
        stated = tuple(ToolDeclaration(**tool.model_dump()) for tool in self.tools)
        names = {each.name.casefold() for each in stated}
        ours = (*declarations(self.toolbox), STAGE_TOOL) if self.toolbox else ()
        return (*stated, *(each for each in ours if each.name.casefold() not in names))

    def urls(self) -> dict[str, str]:
        """Every address that we would call, by the field that gives it."""
        urls = {
            "relay_url": self.relay_url,
            **{
                f"upstream.{name}": url
                for name, url in (self.upstream.urls() if self.upstream else {}).items()
            },
            **{f"toolbox.{name}": url for name, url in (self.toolbox.urls() if self.toolbox else {}).items()},
            "provider_options.api_url": self.provider_options.get("api_url"),
        }
        return {name: url for name, url in urls.items() if url}

    def named_criteria(self) -> list[Criterion]:
        """One that is only a sentence is named by it, though a name could not be so long."""
        return [
            Criterion.model_construct(name=each) if isinstance(each, str) else each for each in self.criteria
        ]

    def rescuers(self) -> list[Destination]:
        """Who takes over a phone call that has failed: one destination, or none."""
        if number := self.phone.fallback_number:
            return [Destination.model_construct(name="a person", number=number)]
        return self.toolbox.transfers[:1] if self.toolbox else []

    def is_same_as(self, other: "Definition") -> bool:
        return (self.model_dump(), self.secret_fields()) == (other.model_dump(), other.secret_fields())

    def without_secrets(self) -> Self:
        """The toolbox stays, since the stages are not valid without it."""
        toolbox = self.toolbox and self.toolbox.model_copy(update=dict.fromkeys(self.toolbox.secret_fields()))
        return self.model_copy(update=dict.fromkeys(self.secret_fields()) | {"toolbox": toolbox})

    def secret_fields(self) -> dict[str, Any]:
        """The part that a dump leaves out, as a patch that puts it back."""
        parts = {"upstream": self.upstream, "toolbox": self.toolbox}
        within = {name: part.secret_fields() for name, part in parts.items() if part}
        return {"webhook_secret": self.webhook_secret, "provider_api_key": self.provider_api_key, **within}


def patched(document: Any, patch: Any) -> Any:
    """JSON Merge Patch (RFC 7386): objects merge, null removes, anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(document) if isinstance(document, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = patched(merged.get(name), value)
    return merged
