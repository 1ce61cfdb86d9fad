"""What is to become of a call when its socket closes. Twilio carries this from the socket to any node."""

from typing import Literal, Self

import msgspec


class Handoff(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["hang_up", "transfer", "rescue"]
    number: str | None = None

    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def read(cls, text: str | None) -> Self:
        try:
            return msgspec.json.decode(text or "", type=cls)
        except msgspec.DecodeError:
            return cls("rescue")
