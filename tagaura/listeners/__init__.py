"""Stored listeners: their histories, opinions, blocklists, saved clouds and neighbours."""
