"""Artists, names and tags: records and rules that depend on no storage."""
