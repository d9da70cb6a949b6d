"""Default settings and tag clean-up rules, as data."""
