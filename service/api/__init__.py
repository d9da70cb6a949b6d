"""The JSON API. Each module has a `routes` table, whose handlers call the library."""
