"""The oracle's runs as the log holds them, and what Σ keeps of them."""

from msgspec import Struct


class OracleRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    through_seq: int


class OracleState(Struct, frozen=True, kw_only=True):
    through_seq: int = 0

    def after(self, run: OracleRun) -> "OracleState":
        return OracleState(through_seq=run.through_seq)
