"""Playlists of owned tracks, built from a ranking and saved on a music server or as M3U."""
