"""The command line. Heavy libraries are imported inside commands, to keep start-up fast."""
