"""The indexer's commands. Heavy libraries are imported inside commands, to keep start-up fast."""
