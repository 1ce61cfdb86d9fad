"""The data keys as the database holds them: wrapped, all together, by each secret that may open them."""

from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from sqlalchemy import delete, insert, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from control_plane.storage.ciphers import KEY_BYTES, cipher_for, decrypt, encrypt, new_key
from control_plane.storage.tables import wrapped_keys


class WrongSecret(Exception):
    """None of the secrets given opens this database's data keys."""


class OtherSecrets(Exception):
    """Secrets that were not given open the data keys too, and a new key cannot be wrapped for them."""

    def __init__(self, count: int) -> None:
        self.count = count


async def open_ring(
    connection: AsyncConnection, secrets: Sequence[str], retired: Sequence[str]
) -> list[bytes]:
    """Open it with any secret, and leave it wrapped by all of `secrets` and none of `retired`."""
    stored = await _locked(connection)
    opened = _opened(stored, (*secrets, *retired))
    ring = _ring(opened) if stored else [new_key()]
    await _wrap(connection, ring, set(secrets) - set(opened))
    for secret in set(opened) - set(secrets):
        await connection.execute(delete(wrapped_keys).where(wrapped_keys.c.wrapped == opened[secret][0]))
    return ring


async def extend_ring(connection: AsyncConnection, secrets: Sequence[str], *, forget_others: bool) -> int:
    """Add a key, and give its number. The secrets wrap it: under an old key it would be no safer."""
    stored = await _locked(connection)
    opened = _opened(stored, secrets)
    ring = [*_ring(opened), new_key()]
    if len(stored) > len(opened) and not forget_others:
        raise OtherSecrets(len(stored) - len(opened))
    await connection.execute(delete(wrapped_keys))
    await _wrap(connection, ring, set(secrets))
    return len(ring) - 1


def ring_in(stored: Sequence[bytes], secrets: Sequence[str]) -> list[bytes]:
    """Oldest first, so that a key's number is its place."""
    return _ring(_opened(stored, secrets))


async def _locked(connection: AsyncConnection) -> list[bytes]:
    await connection.execute(text("LOCK TABLE wrapped_keys IN EXCLUSIVE MODE"))
    return list(await connection.scalars(select(wrapped_keys.c.wrapped)))


def _opened(stored: Sequence[bytes], secrets: Sequence[str]) -> dict[str, tuple[bytes, bytes]]:
    """For each secret that opens one of `stored`: that one, and what it holds."""
    return {
        secret: (wrapped, joined)
        for secret in secrets
        for wrapped in stored
        if (joined := _unwrap(secret, wrapped))
    }


def _ring(opened: dict[str, tuple[bytes, bytes]]) -> list[bytes]:
    for _, joined in opened.values():
        return [joined[start : start + KEY_BYTES] for start in range(0, len(joined), KEY_BYTES)]
    raise WrongSecret("none of this process's secrets opens the data keys")


async def _wrap(connection: AsyncConnection, ring: Sequence[bytes], secrets: set[str]) -> None:
    for secret in secrets:
        wrapped = encrypt(cipher_for(secret.encode(), b"wrap"), b"".join(ring), b"")
        await connection.execute(insert(wrapped_keys).values(wrapped=wrapped))


def _unwrap(secret: str, wrapped: bytes) -> bytes | None:
    try:
        return decrypt(cipher_for(secret.encode(), b"wrap"), wrapped, b"")
    except InvalidTag:
        return None
