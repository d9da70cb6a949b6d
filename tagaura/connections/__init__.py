"""Accounts on other services: scrobble forwarding, and play counts and stars."""
