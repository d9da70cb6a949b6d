"""`download open`: building the catalogue from MetaBrainz's dumps, Wikidata and Wikipedia."""
