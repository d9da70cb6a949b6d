"""Clients of Subsonic servers, Jellyfin and Lidarr."""
