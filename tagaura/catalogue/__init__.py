"""The SQLite catalogue, which holds all data that cannot be rebuilt, and its queries."""
