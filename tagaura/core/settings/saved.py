"""The rules for the settings that the operator saves from the web app.

They are stored in their own file, and apply only where the TOML file and the environment are
silent. A server's address and its credentials form a group that always has a single origin, so no
change of address sends a stored credential to another host.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from tagaura.core.data_directory import DataDirectory
from tagaura.core.encryption import decrypt_text, encrypt_text
from tagaura.errors import ConflictError, InvalidError

#: Maps each server's address setting to the settings that authenticate to that address.
CREDENTIAL_NAMES_BY_ADDRESS = {
    "subsonic_url": (
        "subsonic_user",
        "subsonic_password",
        "subsonic_key",
        "subsonic_send_plain_password",
    ),
    "jellyfin_url": ("jellyfin_key", "jellyfin_user"),
    "lidarr_url": ("lidarr_key",),
}
#: The settings whose values are encrypted in the file, and never sent to a client.
SECRET_NAMES = frozenset({"subsonic_password", "subsonic_key", "jellyfin_key", "lidarr_key"})
SAVEABLE_NAMES = (
    *(name for url, names in CREDENTIAL_NAMES_BY_ADDRESS.items() for name in (url, *names)),
    *("lidarr_root_directory", "lidarr_search", "lidarr_listeners"),
    *("lidarr_quality_profile", "lidarr_metadata_profile", "photo_sources"),
    "contact",
    "require_sign_in",
)

_USER_INFO = re.compile(r"^(https?://)[^/]*@")


def get_locked_names(configured_names: Collection[str]) -> set[str]:
    """Return `configured_names`, which are set elsewhere, and the other names of their groups."""
    locked_names = set(configured_names)
    for address_name, credential_names in CREDENTIAL_NAMES_BY_ADDRESS.items():
        if locked_names & {address_name, *credential_names}:
            locked_names |= {address_name, *credential_names}
    return locked_names


def merge_saved_values(
    saved_values: Mapping[str, Any], changes: Mapping[str, Any], locked_names: Collection[str]
) -> dict[str, Any]:
    """Return `saved_values` with `changes` applied. None or "" removes a value.

    If an address changes, its saved credentials are removed.
    """
    for name in changes:
        if name not in SAVEABLE_NAMES:
            detail = f"The settings that can be saved are {', '.join(SAVEABLE_NAMES)}."
            raise InvalidError(detail, field="values")
        if name in locked_names:
            raise ConflictError(
                f"`{name}`, or a setting that belongs with it, is set in the settings file or the "
                "environment; change it there.",
                field=name,
            )
    values = dict(saved_values)
    for address_name, credential_names in CREDENTIAL_NAMES_BY_ADDRESS.items():
        if address_name in changes and changes[address_name] != values.get(address_name):
            if remove_user_info(str(changes[address_name])) != str(changes[address_name]):
                detail = f"`{address_name}` must not contain a user name or a password."
                raise InvalidError(detail, field=address_name)
            values = {name: value for name, value in values.items() if name not in credential_names}
    return {
        name: value for name, value in (values | dict(changes)).items() if value not in (None, "")
    }


def encrypt_secrets(data_directory: DataDirectory, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` with each of `SECRET_NAMES` encrypted."""
    return {
        name: encrypt_text(data_directory, value) if name in SECRET_NAMES else value
        for name, value in values.items()
    }


def decrypt_secrets(data_directory: DataDirectory, values: Mapping[str, Any]) -> dict[str, Any]:
    """Reverse `encrypt_secrets`. A secret that cannot be decrypted is omitted, and so is unset."""
    decrypted = {
        name: decrypt_text(data_directory, str(value)) if name in SECRET_NAMES else value
        for name, value in values.items()
    }
    return {name: value for name, value in decrypted.items() if value is not None}


def remove_user_info(url: str) -> str:
    """Return `url` without the `user:password@` before its host."""
    return _USER_INFO.sub(r"\1", url)
