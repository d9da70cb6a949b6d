"""Weights and models that are computed from the whole corpus."""
