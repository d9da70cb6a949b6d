"""Storage of term counts, in one Whoosh index for each field."""
