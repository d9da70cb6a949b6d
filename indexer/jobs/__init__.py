"""Execution of the jobs in the queue."""
