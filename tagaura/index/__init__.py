"""Generations: the immutable, memory-mapped postings and artist records that queries read."""
