"""Changing whom a listener follows and allows, without revealing which private names exist."""

from __future__ import annotations

from tagaura.catalogue import follow_repository as repository
from tagaura.catalogue.database import Catalogue, mark_changed
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.play_counts import ensure_listener
from tagaura.domain.artist_names import normalise_text
from tagaura.errors import ConflictError
from tagaura.schemas.listeners import AddListenerRequest

#: The friends and allowed followers that a listener can add for themselves, in total.
MAX_FOLLOWS = 5_000

#: Each list of names in the request, with their role and whether they are added or removed.
_CHANGE_BY_FIELD: dict[str, tuple[repository.Role, bool]] = {
    "friends": ("friend", True),
    "unfollow": ("friend", False),
    "allow": ("follower", True),
    "disallow": ("follower", False),
}


def update_follows(catalogue: Catalogue, request: AddListenerRequest, *, is_operator: bool) -> None:
    """Add the listener if the name is new, and apply the request's four lists of names.

    An unknown name is an error if `is_operator`. Otherwise it has the same visible effect as the
    name of a private listener who has not consented, and applies once a listener has it.
    """
    with catalogue.write_transaction() as db:
        key = ensure_listener(db, request.listener)
        repository.resolve_follows(db)
        for field, (role, is_added) in _CHANGE_BY_FIELD.items():
            unresolved_names = repository.get_unresolved_names(db, key, role)
            for name in map(normalise_text, getattr(request, field)):
                if is_operator and name not in unresolved_names:
                    require_listener(db, name, field)
                update_follow = repository.add_follow if is_added else repository.remove_follow
                update_follow(db, key, role, name)
        is_limited = not is_operator and (request.friends or request.allow)
        if is_limited and repository.count_follows(db, key) > MAX_FOLLOWS:
            raise ConflictError(
                f"A listener may have {MAX_FOLLOWS:,} friends and followers; remove some."
            )
        mark_changed(db, listeners=[key])
