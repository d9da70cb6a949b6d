"""The crawler: a client for each service, a priority frontier, and resumable checkpoints."""
