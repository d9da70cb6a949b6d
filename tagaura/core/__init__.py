"""Infrastructure with no knowledge of music: settings, paths, logging and concurrency."""
