"""The Python interface over HTTP, which `tagaura.open` returns for a URL."""
