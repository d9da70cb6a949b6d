"""The web app: static pages over the public API."""
