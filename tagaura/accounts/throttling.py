"""Limits on password attempts. They are counted in the catalogue, so all workers share them."""

from __future__ import annotations

import math
import time
from ipaddress import ip_address

from tagaura.catalogue.database import Catalogue
from tagaura.errors import TooManyRequestsError

from . import repository
from .tokens import hash_secret

WINDOW_SECONDS = 15 * 60
MAX_FAILURES_PER_ACCOUNT_AND_CLIENT = 5
#: Higher than the limit above, so that one client cannot lock an account for the others.
MAX_FAILURES_PER_ACCOUNT = 30
MAX_FAILURES_PER_CLIENT = 30


def record_attempt(catalogue: Catalogue, account: str, client_address: str) -> None:
    """Count an attempt as failed, or raise `TooManyRequestsError` if a limit is reached.

    Call it before the password is verified, so that concurrent attempts cannot exceed a limit.
    """
    now = time.time()
    cutoff_time = now - WINDOW_SECONDS
    account_digest, client_digest = _hash_subjects(account, client_address)
    with catalogue.write_transaction() as db:
        for account_filter, client_filter, limit in (
            (account_digest, client_digest, MAX_FAILURES_PER_ACCOUNT_AND_CLIENT),
            (account_digest, None, MAX_FAILURES_PER_ACCOUNT),
            (None, client_digest, MAX_FAILURES_PER_CLIENT),
        ):
            times = repository.select_attempt_times(db, account_filter, client_filter, cutoff_time)
            if len(times) >= limit:
                seconds = math.ceil(times[-limit] - cutoff_time)
                raise TooManyRequestsError(
                    f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min.",
                    retry_after=seconds,
                )
        repository.insert_attempt(
            db, account_digest, client_digest, now=now, cutoff_time=cutoff_time
        )


def clear_attempts(catalogue: Catalogue, account: str, client_address: str) -> None:
    """Delete one client's attempts on `account`, after it has proved that it owns the account."""
    with catalogue.write_transaction() as db:
        repository.delete_attempts(db, *_hash_subjects(account, client_address))


def _hash_subjects(account: str, client_address: str) -> tuple[str, str]:
    """Return the digests of the account and the client. An IPv6 client is its /64 network."""
    client: object
    try:
        address = ip_address(client_address)
    except ValueError:  # a proxy may forward any text
        client = client_address
    else:
        address = getattr(address, "ipv4_mapped", None) or address
        client = address if address.version == 4 else address.packed[:8].hex()
    return hash_secret(account), hash_secret(str(client))
