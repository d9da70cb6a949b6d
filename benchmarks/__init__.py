"""Benchmarks. Each runs as `python -m benchmarks.<name>`, and times its peers in the same run."""
