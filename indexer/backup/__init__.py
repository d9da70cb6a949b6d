"""Exporting everything that the user stored, restoring it, and checking a data directory."""
