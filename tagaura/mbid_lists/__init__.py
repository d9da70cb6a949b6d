"""Rankings as lists of MBIDs for other programs, and private links to such lists."""
