"""A file imported with a listener, or one with a user column, never becomes public data."""

import gzip

import pytest

from tagaura.errors import InvalidError, TagauraError
from tagaura.indexer.backup.export import export_lines

from .conftest import HETREC, MBID_A, ImportHarness, build_tar, build_zip, format_jsonl

SHA1 = "a" * 40
HISTORY = "artist,plays\nLow,2\n"
PUBLIC_FILES = {
    "tag table": "artist,genre,votes\nSecret Band,rock,40\n",
    "tag table without counts": "artist,genre\nSecret Band,rock\n",
    "artist records": format_jsonl({"name": "Secret Band", "playcount": 40}),
    "array of records": '[{"name": "Secret Band"}]',
    "ArtistTags2007": f"{MBID_A}<sep>Secret Band<sep>rock<sep>40\n",
    "MusicBrainz dump": format_jsonl({"id": MBID_A, "name": "Secret Band", "sort-name": "S"}),
    "Last.fm 360K": f"{SHA1}\t\tSecret Band\t40\n",
}
USER_COLUMN_FILES = {
    **{
        f"tag table with {column}": f"{column},artist,tag,count\nann,Secret Band,rock,40\n"
        for column in ("user", "User ID", "listener_name", "Last.fm username", "Person")
    },
    "titled table": "Our music\n\nartist;tag;votes;username\nSecret Band;rock;40;ann\n",
    "artist records": format_jsonl({"user": "ann", "name": "Secret Band"}),
    "later record": format_jsonl({"name": "Secret Band"}, {"name": "Can", "user_id": 7}),
    "array of records": '[{"name": "Secret Band", "listener": "ann"}]',
    "ArtistTags2007": "user<sep>artist<sep>tag<sep>count\nann<sep>Secret Band<sep>rock<sep>40\n",
    "MusicBrainz dump": format_jsonl(
        {"id": MBID_A, "name": "Secret Band", "sort-name": "S", "user": "ann"}
    ),
}
CONTAINERS = ["zip", "tar", "directory"]


def import_members(harness, container, members, **options):
    """Import `members`, a mapping from file name to text, as one container of the given kind."""
    if container != "directory":
        return harness.load({"zip": build_zip, "tar": build_tar}[container](members), **options)
    (harness.root / "members").mkdir()
    for name, content in members.items():
        harness.write(content, f"members/{name}")
    return harness.load_path(harness.root / "members", **options)


@pytest.mark.parametrize("content", PUBLIC_FILES.values(), ids=PUBLIC_FILES)
def test_import_public_format_with_listener_is_refused(harness, content):
    for encoded in (content, gzip.compress(content.encode())):
        with pytest.raises(InvalidError, match="without --listener"):
            harness.load(encoded, listener="me")
    assert b"Secret Band" not in harness.read_all_bytes()
    assert harness.load(content).changed


@pytest.mark.parametrize("container", CONTAINERS)
def test_import_public_members_with_listener_are_ignored(harness, container):
    contents = [*PUBLIC_FILES.values(), *USER_COLUMN_FILES.values()]
    members = {f"{index}.jsonl": content for index, content in enumerate(contents)}
    result = import_members(harness, container, members | {"plays.csv": HISTORY}, listener="me")
    assert len(result.ignored) == len(members)
    assert harness.get_plays() == {"Low": 2}
    assert b"Secret Band" not in harness.read_all_bytes()


@pytest.mark.parametrize("container", ["zip", "directory"])
def test_import_hetrec_with_listener_is_refused(harness, container):
    with pytest.raises(InvalidError, match=r"HetRec.*without --listener"):
        import_members(harness, container, HETREC, listener="me")
    assert harness.list_artists() == []


def test_import_export_with_listener_is_refused(harness, tmp_path_factory):
    original = ImportHarness(tmp_path_factory.mktemp("original"))
    original.load(PUBLIC_FILES["tag table"])
    export = b"".join(export_lines(original.catalogue))
    original.catalogue.close()
    with pytest.raises(InvalidError, match=r"export.*without --listener"):
        harness.load(export, listener="me")
    assert harness.list_artists() == []


@pytest.mark.parametrize("container", [None, *CONTAINERS])
@pytest.mark.parametrize("content", USER_COLUMN_FILES.values(), ids=USER_COLUMN_FILES)
def test_import_public_format_with_user_column_is_refused(harness, content, container):
    with pytest.raises(TagauraError, match="personal data"):
        if container:
            import_members(harness, container, {"data.jsonl": content})
        else:
            harness.load(content)
    assert harness.list_artists() == []


def test_import_360k_shape_with_header_is_private_listening_table(harness):
    rows = "".join(f"{SHA1}\t\tBand {index}\t4\n" for index in range(3))
    result = harness.load("user\tmbid\tartist\tplays\n" + rows)
    assert result.formats == ["a listening table"]
    assert (result.private_listeners, result.shared_listeners) == (1, 0)


def test_import_history_with_genre_column_adds_no_tags(harness):
    harness.load("user,artist,genre,plays\nann,Secret Band,rock,40\n")
    assert harness.get_plays("ann") == {"Secret Band": 40} and harness.list_artists() == []


def test_import_genres_with_counts_is_private_history(harness):
    with pytest.raises(InvalidError, match=r"--listener.*artist,tag,count"):
        harness.load("Band;Genre;Count\nSecret Band;rock;40\n")
    harness.load("Band;Genre;Count\nSecret Band;rock;40\n", listener="me")
    harness.load("user,artist,genre,count\nann,Other Band,rock,4\n")
    assert (harness.get_plays(), harness.get_plays("ann")) == (
        {"Secret Band": 40},
        {"Other Band": 4},
    )
    assert harness.list_artists() == []


def test_import_listener_count_column_is_not_user_column(harness):
    harness.load("artist,tag,count,listeners,user count\nLow,slowcore,4,90,9\n")
    assert harness.get_tags() == {"Low": {"slowcore": 4}}


@pytest.mark.parametrize("header", ["user,artist,plays", "user,artist,date"])
@pytest.mark.parametrize(("second_user", "expected"), [("ann", {"me"}), ("bob", {"ann", "bob"})])
def test_listener_option_owns_a_file_that_names_one_user(harness, header, second_user, expected):
    value = "1" if header.endswith("plays") else "2024-01-02 10:00"
    content = f"{header}\nann,Low,{value}\n{second_user},Hood,{value}\n"
    result = harness.load(content, listener="me")
    assert {name for (name,) in harness.query_rows("SELECT name FROM listeners")} == expected
    assert result.listener == ("me" if "me" in expected else None)
    assert sum(sum(harness.get_plays(name).values()) for name in expected) == 2
