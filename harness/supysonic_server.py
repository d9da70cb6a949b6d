"""The real Supysonic on loopback, with generated audio files.

By default it binds every interface, reads the user's configuration files, keeps its database and
daemon socket in a shared directory, and can scrobble to public services. Here it does none of that.
"""

import json
import subprocess
import sys
import wave
from contextlib import contextmanager
from pathlib import Path

import libsonic
import mediafile

USER, PASSWORD = "ann", "supysonic password"
TRACKS_PER_ARTIST = 3


def write_audio_files(directory, artists):
    """Write one album of silent, tagged WAV files for each name in `artists`."""
    for index, artist in enumerate(artists):
        for number in range(1, TRACKS_PER_ARTIST + 1):
            path = directory / f"artist {index}" / f"{number}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            with wave.open(str(path), "wb") as audio:
                audio.setparams((1, 1, 8_000, 0, "NONE", ""))
                audio.writeframes(b"\x80" * 8_000)
            tags = mediafile.MediaFile(path)
            tags.update({"artist": artist, "album": f"{artist} Album", "title": f"Song {number}"})
            tags.update({"track": number})
            tags.save()


class SupysonicServer:
    def __init__(self, port, music_directory):
        self.url, self.music_directory = f"http://127.0.0.1:{port}", music_directory
        #: py-sonic, a Subsonic client that shares no code with Tagaura.
        self.client = libsonic.Connection("http://127.0.0.1", USER, PASSWORD, port, legacyAuth=True)

    def build_setting_values(self):
        credentials = {"subsonic_user": USER, "subsonic_password": PASSWORD}
        return {"subsonic_url": self.url, "subsonic_send_plain_password": True, **credentials}


@contextmanager
def run_supysonic(directory, artists, *, scrobble_url=None, scrobble_token=None):
    """Scan the files of `artists` and serve them. `scrobble_url` replaces ListenBrainz's URL."""
    write_audio_files(directory / "music", artists)
    arguments = json.dumps([str(directory), scrobble_url, scrobble_token])
    command = [sys.executable, "-P", __file__, arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=directory) as process:
        try:
            yield SupysonicServer(int(process.stdout.readline()), directory / "music")
        finally:
            process.kill()


def _serve(directory, scrobble_url, scrobble_token):
    """Set up Supysonic, print its port, and serve until killed."""
    import logging

    from supysonic.config import Config
    from supysonic.managers.folder import FolderManager
    from supysonic.scanner import Scanner
    from supysonic.web import create_application
    from werkzeug.security import generate_password_hash
    from werkzeug.serving import make_server

    config = {
        "base": {"database_uri": f"sqlite:///{directory}/supysonic.db"},
        "webapp": {
            "cache_dir": f"{directory}/cache",
            "mount_webui": False,
            "log_level": "CRITICAL",
        },
        "daemon": {"socket": f"{directory}/daemon.sock"},
        "plugins": {"scrobblers": "listenbrainz" if scrobble_url else ""},
        "listenbrainz": {"api_url": scrobble_url},
    }
    app = create_application(Config(config))
    layer = app.extensions["supysonic"]
    user = layer.users.add(USER, PASSWORD)
    # Supysonic verifies the password on every request, so the default scrypt would dominate a test.
    user.password = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
    user.save()
    if scrobble_url:
        layer.get_scrobbler("listenbrainz").link_account(user, scrobble_token)
    FolderManager().add("music", str(Path(directory, "music")))
    scanner = Scanner()
    scanner.queue_folder("music")
    scanner.run()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
