"""Encryption of the credentials that must be sent to another service, and so cannot be hashed.

The key is a file in the data directory, which neither the catalogue nor an export contains.
"""

from __future__ import annotations

from tagaura.core.data_directory import DataDirectory, write_atomically
from tagaura.errors import InvalidError

KEY_FILE_NAME = "connections.key"


def encrypt_text(data_directory: DataDirectory, text: str) -> str:
    """Return `text` as a Fernet token. The key file is created if there is none."""
    from cryptography.fernet import Fernet  # not imported by commands that have no credentials
    from filelock import FileLock

    path = data_directory.root / KEY_FILE_NAME
    with FileLock(data_directory.get_lock_path(KEY_FILE_NAME)):
        if not path.exists():
            write_atomically(path, Fernet.generate_key())
    try:
        cipher = Fernet(path.read_bytes())
    except ValueError:
        raise InvalidError(
            f"{KEY_FILE_NAME} in the data directory is damaged; restore it, or delete it and "
            "connect each account again."
        ) from None
    return cipher.encrypt(text.encode()).decode()


def decrypt_text(data_directory: DataDirectory, token: str) -> str | None:
    """Return the text of `token`, or None if the key file is missing, damaged or another one."""
    from cryptography.fernet import Fernet, InvalidToken

    try:
        return Fernet((data_directory.root / KEY_FILE_NAME).read_bytes()).decrypt(token).decode()
    except (FileNotFoundError, ValueError, InvalidToken):
        return None
