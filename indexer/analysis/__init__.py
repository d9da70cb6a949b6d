"""Analysis of one artist record into terms."""
