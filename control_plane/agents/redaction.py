"""Which personal details an agent keeps out of storage, and from supervisor models."""

from typing import Annotated, get_args

from pydantic import Field, StringConstraints, field_validator

from agent_factory.fields import Strict
from agent_factory.script import Fault
from reducer.config import NO_REDACTION, DetailKind, Redaction
from reducer.redaction.personal.terms import words_in

_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=2, max_length=60)]


class RedactionSettings(Strict):
    """What is masked for `storage` is masked for `models` too. The kind `custom` is `terms` and `fields`."""

    storage: list[DetailKind] = []
    models: list[DetailKind] = []
    terms: list[_Phrase] = Field(default=[], max_length=500)
    fields: list[_Phrase] = Field(default=[], max_length=100)

    @field_validator("storage", "models")
    @classmethod
    def _in_order(cls, kinds: list[DetailKind]) -> list[DetailKind]:
        return [kind for kind in get_args(DetailKind) if kind in kinds]

    def faults(self, urgent_phrases: list[str]) -> list[Fault]:
        is_chosen, is_given = "custom" in (*self.storage, *self.models), bool(self.terms or self.fields)
        if is_chosen and not is_given:
            return [Fault(("redaction", "terms"), "the kind custom needs terms or fields")]
        if is_given and not is_chosen:
            cause = "is masked nowhere until the kind custom is chosen for storage or for models"
            return [Fault(("redaction", "terms" if self.terms else "fields"), cause)]
        urgent = {phrase: f" {' '.join(words_in(phrase))} " for phrase in urgent_phrases}
        faults = []
        for at, term in enumerate(self.terms):
            if not (words := " ".join(words_in(term))):
                faults.append(Fault(("redaction", "terms", at), "has no letter or digit"))
            elif "custom" in self.storage:
                hidden = (
                    phrase for phrase, said in urgent.items() if f" {words} " in said or said in f" {words} "
                )
                if phrase := next(hidden, None):
                    cause = f"masked for storage, it would hide the urgent phrase {phrase!r}"
                    faults.append(Fault(("redaction", "terms", at), cause))
        return faults

    def choice(self) -> Redaction:
        # The default itself is left out of the log.
        return Redaction(**{name: tuple(items) for name, items in self}) or NO_REDACTION
