"""Why something was not done. `detail` is fit to show, and a route answers with it as it is."""

from typing import ClassVar

from control_plane.web.problems import Problem


class PhoneError(Problem):
    status: ClassVar[int]

    def __init__(self, detail: str) -> None:
        super().__init__(self.status, detail, {"Retry-After": "5"} if self.status == 429 else None)

    def __str__(self) -> str:
        return self.detail


class NotSetUp(PhoneError):
    """Credentials or a number are missing or wrong. Nothing will work until somebody acts."""

    status = 409


class Conflict(PhoneError):
    status = 409


class NotAllowed(PhoneError):
    """The account's limits forbid it."""

    status = 403


class OnDoNotCallList(NotAllowed):
    pass


class Refused(PhoneError):
    """The request is at fault, and would be refused again."""

    status = 422


class NotAtTwilio(Refused):
    pass


class TryLater(PhoneError):
    """Nothing happened, and the same request may be made again, under the same idempotency key."""

    status = 429


class Unconfirmed(PhoneError):
    """Twilio may or may not have acted."""

    status = 504
