"""AES-256-GCM, with a key derived for each purpose."""

import os
from hashlib import blake2b

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_BYTES = 32

_NONCE_BYTES = 12


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def derive(secret: bytes, purpose: bytes) -> bytes:
    return blake2b(secret, person=purpose, digest_size=KEY_BYTES).digest()


def cipher_for(secret: bytes, purpose: bytes) -> AESGCM:
    return AESGCM(derive(secret, purpose))


def encrypt(cipher: AESGCM, plain: bytes, owner: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, owner)


def decrypt(cipher: AESGCM, sealed: bytes, owner: bytes) -> bytes:
    return cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner)
