"""Authentication: who is calling, by a bearer token or by a trusted proxy's header."""

from __future__ import annotations

import hmac
from typing import NamedTuple

import flask

from tagaura.accounts.tokens import find_token, has_token_format
from tagaura.catalogue.play_counts import ensure_listener, find_listener
from tagaura.catalogue.sharing import Sharing, read_sharing
from tagaura.client import Tagaura
from tagaura.domain.artist_names import normalise_text
from tagaura.errors import ForbiddenError

#: The WSGI environment key that is set if the request's peer is in `trusted_proxies`.
TRUSTED_PROXY_KEY = "tagaura.trusted_proxy"
#: A proxy adds the user's name to every request of a browser, including those that another site
#: causes. Another site's page cannot add this header, because CORS never allows it.
SAME_ORIGIN_HEADER = "X-Requested-With"


class Caller(NamedTuple):
    """The sender of a request. `token_id` is the listener's token, if they used one."""

    listener: str | None = None
    is_operator: bool = False
    token_id: int | None = None
    is_proxied: bool = False

    @property
    def is_signed_in(self) -> bool:
        return self.is_operator or self.listener is not None


def get_caller() -> Caller:
    """Return the current request's caller. One with an invalid token is anonymous."""
    if "caller" not in flask.g:
        tagaura = flask.current_app.extensions["tagaura"]
        scheme, _, credential = flask.request.headers.get("Authorization", "").partition(" ")
        caller = Caller()
        if scheme.lower() == "bearer":
            caller = _authenticate_token(tagaura, credential.strip())
        # A single sign-on proxy may add a bearer token of its own.
        flask.g.caller = caller if caller.is_signed_in else _authenticate_proxy_user(tagaura)
    current_caller: Caller = flask.g.caller
    return current_caller


def _authenticate_token(tagaura: Tagaura, token: str) -> Caller:
    operator_token = flask.current_app.config["TAGAURA_TOKEN"].encode()
    if hmac.compare_digest(token.encode("latin-1", errors="replace"), operator_token):
        return Caller(is_operator=True)
    # The format is checked first, since a Solr query node has no catalogue.
    if has_token_format(token) and (owner := find_token(tagaura.catalogue, token)):
        return Caller(owner.listener, token_id=owner.token_id)
    return Caller()


def _authenticate_proxy_user(tagaura: Tagaura) -> Caller:
    """Return the user that a trusted proxy names, and add a private listener for a new name."""
    request, settings = flask.request, tagaura.settings
    if not (request.environ.get(TRUSTED_PROXY_KEY) and settings.proxy_user_header):
        return Caller()
    name = normalise_text(request.headers.get(settings.proxy_user_header, ""))
    # Repeated headers are joined by commas, and one of them is then the client's own.
    if not name or "," in name or SAME_ORIGIN_HEADER not in request.headers:
        return Caller()
    catalogue = tagaura.catalogue
    if (key := find_listener(catalogue.db, name)) is None:
        with catalogue.write_transaction() as db:
            ensure_listener(db, name)
    elif read_sharing(catalogue.db, [key]).get(key) == Sharing.PUBLISHED:
        raise ForbiddenError("The proxy's user has the name of a published data set's listener.")
    return Caller(name, is_operator=name in settings.proxy_operators, is_proxied=True)
