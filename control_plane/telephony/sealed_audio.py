"""Each recording is encrypted with a key of its own, so a new data key rewrites that key and no audio."""

from uuid import UUID

from control_plane.storage.ciphers import cipher_for, decrypt, encrypt, new_key
from control_plane.storage.vault import Vault

_PURPOSE = b"recording"


def seal_audio(vault: Vault, call_id: UUID, audio: bytes) -> dict[str, bytes | str]:
    """The columns of a recording's row."""
    key = new_key()
    sealed = encrypt(cipher_for(key, _PURPOSE), audio, call_id.bytes)
    return {"audio": sealed, "sealed_key": vault.seal(key.hex(), call_id.bytes)}


def open_audio(vault: Vault, call_id: UUID, audio: bytes, sealed_key: str | None) -> bytes:
    """A recording with no key was stored by an earlier release, as it came."""
    if sealed_key is None:
        return audio
    key = bytes.fromhex(vault.unseal(sealed_key, call_id.bytes))
    return decrypt(cipher_for(key, _PURPOSE), audio, call_id.bytes)
