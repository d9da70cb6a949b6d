"""Parsing of phrases such as "like Radiohead but more jazz, not Muse" into steering requests."""
