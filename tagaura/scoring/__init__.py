"""Scoring as pure array code: the top-k kernel, filters and score explanations."""
