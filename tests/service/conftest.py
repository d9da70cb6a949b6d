import shutil
import subprocess

import pytest

from harness.factories import TOKEN, build_catalogue
from harness.fakes.data import make_mbid
from tagaura.core.settings import Settings
from tagaura.service.app import create_app

#: Every third band has no MBID.
BANDS = [
    {
        "id": f"t:{n}",
        "name": f"Band {n}",
        "listeners": 1000 - n,
        "tags": {"shoegaze": 60 - n, "dream pop": 5 + n} if n < 40 else {"bebop": n, "jazz": 9},
        **({"mbid": make_mbid(f"Band {n}")} if n % 3 else {}),
    }
    for n in range(60)
]
SPECIAL_CHARACTER_ARTISTS = [
    {"name": name, "mbid": make_mbid(name), "tags": {"drum & bass": 4, "dub": n + 1}, "bio": bio}
    for n, (name, bio) in enumerate(
        [
            ("Florence + the Machine", "They play <b>loud</b> & well.\n\nFrom London."),
            ("AC/DC", "Bell\x07 and \ufffe."),
            ('<Björk> & "Co"', None),
        ]
    )
]


@pytest.fixture(scope="session")
def small_directory(tmp_path_factory):
    """A small indexed data directory. Tests must not write to it."""
    return build_catalogue(
        tmp_path_factory.mktemp("small_directory"), BANDS + SPECIAL_CHARACTER_ARTISTS
    ).settings.data_directory.root


@pytest.fixture
def writable_directory(small_directory, tmp_path):
    """A copy of `small_directory` that a test may write to."""
    return shutil.copytree(small_directory, tmp_path / "data")


def create_http_client(directory, **settings):
    return create_app(Settings.load(directory).with_values(token=TOKEN, **settings)).test_client()


@pytest.fixture(scope="session")
def http_client(small_directory):
    return create_http_client(small_directory)


@pytest.fixture(scope="session")
def tls_settings(tmp_path_factory):
    """Settings for HTTPS on loopback, with a self-signed certificate."""
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    directory = tmp_path_factory.mktemp("tls")
    files = {"tls_certificate": str(directory / "cert.pem"), "tls_key": str(directory / "key.pem")}
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    paths = ["-out", files["tls_certificate"], "-keyout", files["tls_key"]]
    subprocess.run([*command.split(), *names, *paths], check=True, capture_output=True)
    return files
