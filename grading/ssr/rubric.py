"""What a call is judged against."""

from msgspec import Struct


class Criterion(Struct, frozen=True):
    name: str
    description: str | None = None


class Rubric(Struct, frozen=True):
    objective: str | None = None
    criteria: tuple[Criterion, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.objective and not self.criteria

    def named(self) -> dict[str, str | None]:
        """Each criterion's description by its name. Criteria that share a name are one."""
        descriptions: dict[str, list[str]] = {}
        for criterion in self.criteria:
            descriptions.setdefault(criterion.name, []).append(criterion.description or "")
        return {name: " ".join(parts).strip() or None for name, parts in descriptions.items()}
