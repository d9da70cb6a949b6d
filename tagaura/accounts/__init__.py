"""Listeners' credentials: tokens, passwords and invitations. Only their hashes are stored."""
