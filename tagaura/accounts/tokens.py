"""Listeners' tokens: those of devices, browser sessions and invitations."""

from __future__ import annotations

import hashlib
import re
import time
import uuid
from contextlib import suppress

from msgspec import Struct

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import require_listener
from tagaura.errors import ConflictError, NotFoundError, UnavailableError

from . import repository
from .repository import TokenInfo, TokenKind, TokenOwner

#: The limit for each listener and kind. A session past it replaces the least recently used one.
MAX_TOKENS = 100
#: A session expires this long after its last use, and an invitation this long after its creation.
LIFETIME_SECONDS: dict[str, float] = {"session": 30 * 86_400, "invitation": 7 * 86_400}
#: `last_used` is written at most this often, so that most requests write nothing.
_USAGE_RESOLUTION_SECONDS = 3_600
#: A token is a random UUID, like ListenBrainz's, because some scrobblers accept no other form.
_TOKEN_PATTERN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class NewToken(Struct, frozen=True):
    """`token` is the secret, which cannot be shown again."""

    id: int
    listener: str
    token: str
    expires: float | None


def hash_secret(secret: str) -> str:
    """Return the SHA-256 digest of a random `secret`. It is too fast a hash for a password."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(
    catalogue: Catalogue, listener: str, label: str = "", kind: TokenKind = "device"
) -> NewToken:
    """Store the digest of a new token for an existing listener, and return the token."""
    secret, now = str(uuid.uuid4()), time.time()
    expires = now + LIFETIME_SECONDS[kind] if kind in LIFETIME_SECONDS else None
    with catalogue.write_transaction() as db:
        owner = require_listener(db, listener)
        peers = [info for info in repository.select_tokens(db, owner.key, now) if info.kind == kind]
        if len(peers) >= MAX_TOKENS:
            if kind == "device":
                raise ConflictError(f"A listener may have {MAX_TOKENS} device tokens; revoke one.")
            stalest = min(peers, key=lambda info: info.last_used or info.created)
            repository.delete_tokens(db, owner.key, token_id=stalest.id)
        token_id = repository.insert_token(
            db, owner.key, hash_secret(secret), kind, label, now=now, expires=expires
        )
    return NewToken(token_id, owner.name, secret, expires)


def has_token_format(secret: str) -> bool:
    return _TOKEN_PATTERN.fullmatch(secret) is not None


def find_token(
    catalogue: Catalogue, secret: str, kinds: tuple[TokenKind, ...] = ("device", "session")
) -> TokenOwner | None:
    """Return the owner of the unexpired token `secret` of one of `kinds`, and record its use."""
    if not has_token_format(secret):
        return None
    now = time.time()
    owner = repository.select_token_owner(catalogue.db, hash_secret(secret), now)
    if owner is None or owner.kind not in kinds:
        return None
    if (owner.last_used or 0) < now - _USAGE_RESOLUTION_SECONDS:
        # A read-only catalogue or a full disk must not sign the listener out.
        with suppress(UnavailableError), catalogue.write_transaction() as db:
            repository.update_token_usage(
                db, owner.token_id, now, now + LIFETIME_SECONDS["session"]
            )
    return owner


def list_tokens(catalogue: Catalogue, listener: str) -> list[TokenInfo]:
    """Return a listener's unexpired tokens, oldest first."""
    db = catalogue.db
    return repository.select_tokens(db, require_listener(db, listener).key, time.time())


def revoke_token(catalogue: Catalogue, listener: str, token_id: int) -> None:
    """Delete one of a listener's tokens. Raise `NotFoundError` if it is not theirs."""
    with catalogue.write_transaction() as db:
        if not repository.delete_tokens(db, require_listener(db, listener).key, token_id=token_id):
            raise NotFoundError(f"This listener has no token {token_id}.", field="id")


def revoke_session(catalogue: Catalogue, listener: str, token_id: int) -> None:
    """Delete a token if it is a session's. A device's token may be in use elsewhere, and stays."""
    with catalogue.write_transaction() as db:
        key = require_listener(db, listener).key
        repository.delete_tokens(db, key, kind="session", token_id=token_id)
