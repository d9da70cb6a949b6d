"""From the catalogue, through Whoosh, to a generation."""
