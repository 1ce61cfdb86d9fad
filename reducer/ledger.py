"""The ledger of cited facts: append-only, with corrections superseding."""

from msgspec import Struct


class Distillation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    through_seq: int


class Ledger(Struct, frozen=True, kw_only=True):
    through_seq: int = 0

    def after(self, distillation: Distillation) -> "Ledger":
        return Ledger(through_seq=distillation.through_seq)
