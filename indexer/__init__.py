"""Importers, crawlers and the index builder: everything that writes auras."""
