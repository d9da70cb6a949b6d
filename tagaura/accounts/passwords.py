"""Passwords: signing in, changing one, and setting one through an invitation."""

from __future__ import annotations

import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.discovery_repository import set_feed_digest
from tagaura.catalogue.listener_repository import reject_case_variant
from tagaura.catalogue.play_counts import ensure_listener
from tagaura.domain.artist_names import normalise_text
from tagaura.errors import InvalidError, NotFoundError, UnauthorizedError

from . import repository
from .repository import StoredPassword, TokenOwner
from .throttling import clear_attempts, record_attempt
from .tokens import NewToken, create_token, find_token

#: OWASP's recommended Argon2id parameters. The library's defaults take 64 MB for each attempt.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def sign_in(
    catalogue: Catalogue, name: str, password: str, *, client_address: str, label: str = ""
) -> NewToken:
    """Return a new session's token. An unknown name fails exactly as a wrong password does."""
    if not (account := _verify_password(catalogue, name, password, client_address)):
        raise UnauthorizedError("The name or the password is wrong.")
    with catalogue.write_transaction():
        if _find_password(catalogue, name) != account:
            raise UnauthorizedError("The password has just been changed.")
        return create_token(catalogue, account.listener, label, "session")


def update_password(
    catalogue: Catalogue,
    listener: str,
    current_password: str,
    new_password: str,
    *,
    client_address: str,
    label: str = "",
) -> NewToken:
    """Replace the password, revoke every token, and return a new session's token."""
    account = _verify_password(catalogue, listener, current_password, client_address)
    if not account or account.listener != normalise_text(listener):
        raise InvalidError("The current password is wrong.", field="current_password")
    return _store_password(
        catalogue, account.listener_key, account.listener, _hash_password(new_password), label
    )


def create_invitation(catalogue: Catalogue, listener: str) -> NewToken:
    """Add a private listener if the name is new, and replace their invitation with a new one."""
    with catalogue.write_transaction() as db:
        reject_case_variant(db, listener)
        repository.delete_tokens(db, ensure_listener(db, listener), kind="invitation")
        return create_token(catalogue, listener, kind="invitation")


def build_invitation_url(root_url: str, secret: str) -> str:
    """Put `secret` in the URL's fragment, which no server logs. `root_url` ends in a slash."""
    return f"{root_url}join#invitation={secret}"


def require_invitation(catalogue: Catalogue, secret: str) -> TokenOwner:
    """Return the listener whom the open invitation `secret` is for, or raise `NotFoundError`."""
    if owner := find_token(catalogue, secret, ("invitation",)):
        return owner
    raise NotFoundError(
        "This invitation has been used, replaced or withdrawn, or has expired. Ask for a new one.",
        field="invitation",
    )


def accept_invitation(
    catalogue: Catalogue, secret: str, password: str, *, client_address: str, label: str = ""
) -> NewToken:
    """Set the invited listener's password, and return a new session's token. It works once."""
    require_invitation(catalogue, secret)
    password_hash = _hash_password(password)
    with catalogue.write_transaction():
        owner = require_invitation(catalogue, secret)  # again, now that the write lock is held
        clear_attempts(catalogue, _fold_name(owner.listener), client_address)
        return _store_password(catalogue, owner.listener_key, owner.listener, password_hash, label)


def has_password(catalogue: Catalogue, listener: str) -> bool:
    account = _find_password(catalogue, listener)
    return account is not None and account.listener == normalise_text(listener)


def _verify_password(
    catalogue: Catalogue, name: str, password: str, client_address: str
) -> StoredPassword | None:
    """Return the result of `_find_password` if `password` matches it. Attempts are throttled."""
    record_attempt(catalogue, _fold_name(name), client_address)
    account = _find_password(catalogue, name)
    try:
        _HASHER.verify(
            account.hash if account else _get_decoy_hash(), _normalise_password(password)
        )
    except VerifyMismatchError:
        return None
    clear_attempts(catalogue, _fold_name(name), client_address)
    return account


def _find_password(catalogue: Catalogue, name: str) -> StoredPassword | None:
    """Return the password of the listener `name`, or of the one account that differs in case.

    Phone keyboards capitalise the first letter of a name.
    """
    rows = repository.select_passwords(catalogue.db)
    rows = [row for row in rows if _fold_name(row.listener) == _fold_name(name)]
    candidates = [row for row in rows if row.listener == normalise_text(name)] or rows
    return candidates[0] if len(candidates) == 1 else None


def _store_password(
    catalogue: Catalogue, listener_key: int, listener: str, password_hash: str, label: str
) -> NewToken:
    """Store the hash, and return a new session's token.

    Whoever knew an earlier password could have made a device token or a feed URL, so replacing a
    password revokes those too.
    """
    with catalogue.write_transaction() as db:
        if has_password(catalogue, listener):
            repository.delete_tokens(db, listener_key, kind="device")
            set_feed_digest(db, listener_key, None)
        repository.upsert_password(db, listener_key, password_hash)
        repository.delete_tokens(db, listener_key, kind="session")
        repository.delete_tokens(db, listener_key, kind="invitation")
        return create_token(catalogue, listener, label, "session")


def _hash_password(password: str) -> str:
    return _HASHER.hash(_normalise_password(password))


@cache
def _get_decoy_hash() -> str:
    """Return a hash to verify for an unknown name, so that the response takes the same time."""
    return _hash_password(secrets.token_hex())


def _normalise_password(password: str) -> str:
    """Apply NFKC, since keyboards differ in how they compose accented letters."""
    return unicodedata.normalize("NFKC", password)


def _fold_name(name: str) -> str:
    return normalise_text(name).casefold()
