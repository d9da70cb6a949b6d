import io
import json
import tarfile
import zipfile
from collections import Counter

import pytest

from tagaura.catalogue import play_counts
from tagaura.catalogue.artists import iter_artists
from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.indexer.importers import import_files

MBID_A = "00000000-0000-4000-8000-00000000000a"
MBID_B = "00000000-0000-4000-8000-00000000000b"


def encode_content(content):
    return content if isinstance(content, bytes) else content.encode()


def format_jsonl(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def build_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def build_tar(members, compression=""):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(encode_content(member))
            archive.addfile(info, io.BytesIO(encode_content(member)))
    return content.getvalue()


class ImportHarness:
    """A temporary catalogue. Input files have no extension, as formats are detected by content."""

    def __init__(self, root):
        self.root, self.data_path = root, root / "data"
        self.catalogue = Catalogue(DataDirectory(self.data_path))

    def write(self, content, name="file"):
        (self.root / name).write_bytes(encode_content(content))
        return self.root / name

    def load(self, content, **options):
        """Write `content` to a file, import it, and return the `ImportResult`."""
        return self.load_path(self.write(content), **options)

    def load_path(self, path, **options):
        return import_files(self.catalogue, [path], **options)[0]

    def list_artists(self):
        return list(iter_artists(self.catalogue))

    def get_tags(self):
        return {artist.name: artist.tags for artist in self.list_artists()}

    def get_plays_by_ref(self, listener="me"):
        key = play_counts.find_listener(self.catalogue.db, listener)
        return play_counts.read_listens(self.catalogue.db, [key]).get(key, {})

    def get_plays(self, listener="me"):
        totals = Counter()
        for ref, plays in self.get_plays_by_ref(listener).items():
            totals[ref.name] += plays
        return dict(totals)

    def query_rows(self, query):
        return set(self.catalogue.db.execute(query))

    def read_all_bytes(self):
        return b"".join(file.read_bytes() for file in self.data_path.rglob("*") if file.is_file())


@pytest.fixture
def harness(tmp_path):
    harness = ImportHarness(tmp_path)
    yield harness
    harness.catalogue.close()


#: A data set in HetRec's layout, with its quirks: Latin-1 tags, CRLF, quotes and a missing artist.
HETREC = {
    "artists.dat": 'id\tname\turl\tpictureURL\n1\t"Weird Al" Yankovic\tu\t\n2\tBjörk\tu\tp\n',
    "tags.dat": "tagID\ttagValue\r\n1\tcomedy\r\n2\tíslenskt\r\n".encode("latin-1"),
    "user_artists.dat": "userID\tartistID\tweight\r\n7\t1\t30\r\n7\t2\t5\r\n8\t2\t11\r\n",
    "user_taggedartists.dat": "userID\tartistID\ttagID\tday\tmonth\tyear\r\n"
    "7\t1\t1\t1\t4\t2009\r\n7\t2\t2\t1\t4\t2009\r\n8\t2\t2\t1\t4\t2009\r\n8\t99\t1\t1\t4\t2009\r\n",
    "user_friends.dat": "userID\tfriendID\r\n7\t8\r\n8\t7\r\n",
    "readme.txt": "Made up for tests.",
}
FRIENDS_QUERY = (
    "SELECT a.name, b.name FROM friends JOIN listeners a USING (listener) "
    "JOIN listeners b ON b.listener = friend"
)
