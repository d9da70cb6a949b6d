"""The extended M3U format."""

from __future__ import annotations

from collections.abc import Sequence

from tagaura.domain.artist_names import normalise_text
from tagaura.errors import InvalidError
from tagaura.music_servers.protocol import ServerTrack


def format_m3u(name: str, tracks: Sequence[ServerTrack]) -> str:
    """Return a playlist of the tracks' file paths. Stream URLs would contain credentials."""
    lines = ["#EXTM3U", f"#PLAYLIST:{normalise_text(name)}"]
    for track in tracks:
        label = normalise_text(f"{track.artist_name} - {track.title}")
        if not track.path:
            raise InvalidError(
                "An M3U file needs file paths, and the music server does not report them. In "
                "Navidrome, enable Report Real Path for the player Tagaura."
            )
        if track.path.splitlines() != [track.path]:
            raise InvalidError(f"An M3U file cannot list {label!r}: its path has a line break.")
        # A line that starts with `#` is a comment, and readers strip leading whitespace.
        prefix = "./" if track.path[0] in "# " else ""
        lines += [f"#EXTINF:{track.duration or -1},{label}", prefix + track.path]
    return "".join(f"{line}\n" for line in lines)
