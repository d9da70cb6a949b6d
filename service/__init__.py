"""The Flask service: the API, the integrations and the web app."""
