"""The job queue, stored in the catalogue. `tagaura.indexer.jobs` executes the jobs."""
