"""Signing in and out, invitations, passwords and device tokens."""

from __future__ import annotations

import time
from typing import Annotated

import flask
from msgspec import Struct
from pydantic import Field

from tagaura.accounts import passwords, tokens
from tagaura.accounts.repository import Account, TokenInfo, select_accounts
from tagaura.client import Tagaura
from tagaura.schemas.listeners import ListenerRequest
from tagaura.schemas.requests import Name, RequestModel

from ..access import Access, get_caller
from ..auth import Caller
from ..routing import RouteTable

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 256

Secret = Annotated[str, Field(min_length=1, max_length=MAX_PASSWORD_LENGTH)]
NewPassword = Annotated[str, Field(min_length=MIN_PASSWORD_LENGTH, max_length=MAX_PASSWORD_LENGTH)]
Label = Annotated[str, Field(max_length=100, description="What to call the device in lists.")]

routes = RouteTable()


class SignInRequest(RequestModel):
    name: Name = Field(description="The listener's name.")
    password: Secret
    label: Label = ""


class InvitationRequest(RequestModel):
    invitation: Secret = Field(description="The secret in the invitation's link.")


class AcceptInvitationRequest(InvitationRequest):
    password: NewPassword
    label: Label = ""


class PasswordRequest(ListenerRequest):
    current_password: Secret
    new_password: NewPassword
    label: Label = ""


class NewTokenRequest(ListenerRequest):
    label: Label = ""


class RevokeTokenRequest(ListenerRequest):
    id: int = Field(ge=1, description="The token's `id`.")


class Session(Struct, frozen=True):
    """The caller, whose token is `token_id`. `proxied` means that a proxy signed them in.

    `max_body_mb` is the limit on an upload. `has_lidarr` is false for an anonymous caller.
    """

    listener: str | None
    operator: bool
    proxied: bool
    token_id: int | None
    sign_in_required: bool
    max_body_mb: int
    has_lidarr: bool


class Invitation(Struct, frozen=True):
    """`url` works once, until `expires`, and cannot be shown again."""

    listener: str
    url: str
    expires: float | None


class InvitedListener(Struct, frozen=True):
    listener: str


class Accounts(Struct, frozen=True):
    accounts: list[Account]


class Credentials(Struct, frozen=True):
    has_password: bool
    tokens: list[TokenInfo]


@routes.get("/api/v1/session", access=Access.OPEN)
def get_session(tagaura: Tagaura) -> Session:
    """Who is calling. Without a valid credential, `listener` is null and `operator` is false."""
    return _describe_session(tagaura, get_caller())


@routes.post("/api/v1/session", access=Access.OPEN, status=201)
def create_session(tagaura: Tagaura, request: SignInRequest) -> tokens.NewToken:
    """Sign in with a password, and get a new token. Too many wrong passwords are answered 429."""
    return passwords.sign_in(
        tagaura.catalogue,
        request.name,
        request.password,
        client_address=_get_client_address(),
        label=request.label,
    )


@routes.delete("/api/v1/session", access=Access.SIGNED_IN)
def delete_session(tagaura: Tagaura) -> Session:
    """Sign out: revoke the caller's token, if it came from signing in with a password."""
    if (caller := get_caller()).listener and caller.token_id:
        tokens.revoke_session(tagaura.catalogue, caller.listener, caller.token_id)
    return _describe_session(tagaura, Caller())


@routes.get("/api/v1/accounts", access=Access.OPERATOR)
def get_accounts(tagaura: Tagaura) -> Accounts:
    """The listeners who have a password, a token or an invitation."""
    return Accounts(select_accounts(tagaura.catalogue.db, time.time()))


@routes.post("/api/v1/invitations", access=Access.OPERATOR, status=201)
def create_invitation(tagaura: Tagaura, request: ListenerRequest) -> Invitation:
    """Make a one-time link with which a listener chooses a password, or replaces a forgotten one.

    A new name becomes a private listener. The listener's earlier link stops working.
    """
    invitation = passwords.create_invitation(tagaura.catalogue, request.listener)
    url = passwords.build_invitation_url(flask.request.root_url, invitation.token)
    return Invitation(invitation.listener, url, invitation.expires)


@routes.post("/api/v1/invitations/check", access=Access.OPEN)
def check_invitation(tagaura: Tagaura, request: InvitationRequest) -> InvitedListener:
    """Whom an invitation is for. This does not use it up."""
    owner = passwords.require_invitation(tagaura.catalogue, request.invitation)
    return InvitedListener(owner.listener)


@routes.post("/api/v1/invitations/accept", access=Access.OPEN, status=201)
def accept_invitation(tagaura: Tagaura, request: AcceptInvitationRequest) -> tokens.NewToken:
    """Use up an invitation: set the listener's password, and sign in.

    If it replaces a password, every earlier token and the feed's URL are revoked.
    """
    return passwords.accept_invitation(
        tagaura.catalogue,
        request.invitation,
        request.password,
        client_address=_get_client_address(),
        label=request.label,
    )


@routes.post("/api/v1/listener/password", access=Access.LISTENER)
def update_password(tagaura: Tagaura, request: PasswordRequest) -> tokens.NewToken:
    """Change a listener's password, revoke their tokens and their feed's URL, and sign in again."""
    return passwords.update_password(
        tagaura.catalogue,
        request.listener,
        request.current_password,
        request.new_password,
        client_address=_get_client_address(),
        label=request.label,
    )


@routes.get("/api/v1/listener/tokens", access=Access.LISTENER)
def get_tokens(tagaura: Tagaura, request: ListenerRequest) -> Credentials:
    """A listener's devices, sessions and open invitation, without their secrets."""
    token_infos = tokens.list_tokens(tagaura.catalogue, request.listener)
    return Credentials(passwords.has_password(tagaura.catalogue, request.listener), token_infos)


@routes.post("/api/v1/listener/tokens", access=Access.LISTENER, status=201)
def create_token(tagaura: Tagaura, request: NewTokenRequest) -> tokens.NewToken:
    """Make a token for one of a listener's devices. It lasts until it is revoked."""
    return tokens.create_token(tagaura.catalogue, request.listener, request.label)


@routes.delete("/api/v1/listener/tokens", access=Access.LISTENER)
def revoke_token(tagaura: Tagaura, request: RevokeTokenRequest) -> Credentials:
    """Revoke a token, and list those that are left. Revoking a session's token signs it out."""
    tokens.revoke_token(tagaura.catalogue, request.listener, request.id)
    return get_tokens(tagaura, request)


def _describe_session(tagaura: Tagaura, caller: Caller) -> Session:
    return Session(
        listener=caller.listener,
        operator=caller.is_operator,
        proxied=caller.is_proxied,
        token_id=caller.token_id,
        sign_in_required=tagaura.settings.require_sign_in,
        max_body_mb=tagaura.settings.max_body_mb,
        has_lidarr=caller.is_signed_in and bool(tagaura.settings.lidarr_url),
    )


def _get_client_address() -> str:
    return flask.request.remote_addr or ""
