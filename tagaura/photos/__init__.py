"""Artists' photos, which the server fetches from configured hosts and caches."""
