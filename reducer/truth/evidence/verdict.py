"""The outcomes of a tool run, and the reasons for them."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["succeeded", "failed", "pending", "unknown"]
Cause = Literal["timed_out", "cancelled", "refused", "not_found", "error"]


class Verdict(Struct, frozen=True):
    outcome: Outcome
    cause: Cause | None = None
    empty: bool = False
    partial: bool = False


SUCCEEDED = Verdict("succeeded")
FOUND_NOTHING = Verdict("succeeded", empty=True)
PENDING = Verdict("pending")
UNKNOWN = Verdict("unknown")
PARTLY_FAILED = Verdict("unknown", partial=True)
BLANK = Verdict("unknown", empty=True)
ERROR = Verdict("failed", "error")
REFUSED = Verdict("failed", "refused")
TIMED_OUT = Verdict("failed", "timed_out")
CANCELLED = Verdict("failed", "cancelled")
NOT_FOUND = Verdict("failed", "not_found", empty=True)

_HTTP_FAILURES = {
    **dict.fromkeys((400, 401, 405, 406, 407, 413, 414, 415, 424, 429, 500, 501, 502, 503, 505, 507), ERROR),
    **dict.fromkeys((402, 403, 409, 410, 412, 422, 423, 451), REFUSED),
    **dict.fromkeys((408, 504, 522, 524), TIMED_OUT),
    **dict.fromkeys((520, 521, 523, 529), ERROR),
    404: NOT_FOUND,
    499: CANCELLED,
}


def http_failure(code: int) -> Verdict | None:
    return _HTTP_FAILURES.get(code)
