"""The music that the user owns, as their Subsonic server, Jellyfin or Lidarr lists it."""
