"""Measuring ranking quality against judgements, and fitting the global weights to them."""
