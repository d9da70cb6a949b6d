"""Parsing of user-supplied text files: streams, delimited tables and cell values."""
