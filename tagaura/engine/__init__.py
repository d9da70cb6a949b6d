"""Query evaluation over the index protocol: from a validated request to explained results."""
