"""Each listener's weekly list of new artists, and its Atom feed."""
