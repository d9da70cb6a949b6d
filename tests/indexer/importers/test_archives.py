import bz2
import gzip
import lzma
import tarfile

import pytest

from tagaura.errors import InvalidError, TooLargeError
from tagaura.indexer.importers import import_files
from tagaura.indexer.importers.archives import MAX_MEMBERS
from tagaura.parsing.text_stream import MAX_LINE_LENGTH

from .conftest import build_tar, build_zip, format_jsonl

RECORDS = format_jsonl(*({"name": f"Artist {n}"} for n in range(2500))).encode()
ARCHIVE_BUILDERS = {
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zip": lambda content: build_zip({"a.jsonl": content}),
    "gzip in a zip": lambda content: build_zip({"a.jsonl.gz": gzip.compress(content)}),
    "tar.gz": lambda content: build_tar({"a.jsonl": content}, "gz"),
    "tar.xz": lambda content: build_tar({"a.jsonl": content}, "xz"),
}


@pytest.mark.parametrize("archive_kind", ARCHIVE_BUILDERS)
def test_import_damaged_archive_stores_nothing(harness, archive_kind):
    content = ARCHIVE_BUILDERS[archive_kind](RECORDS)
    for damaged in (
        content[: len(content) // 2],
        content[:-3],
        content[:99] + b"?" + content[100:],
    ):
        with pytest.raises(InvalidError, match=r"^file: .*damaged.*Nothing was imported"):
            harness.load(damaged)
        assert harness.list_artists() == []
    assert harness.load(content).new_artists == 2500


def test_import_tar_cut_between_members_reports_truncation(harness):
    content = build_tar({"a.jsonl": RECORDS, "b.jsonl": RECORDS})
    second = content.index(b"b.jsonl")
    for end in (second, second + tarfile.BLOCKSIZE // 2):
        with pytest.raises(InvalidError, match="truncated"):
            harness.load(content[:end])
    assert harness.list_artists() == []


def test_import_zip_member_with_empty_name_succeeds(harness):
    content = build_zip({"NAME": "artist,tag,count\nLow,slowcore,1\n"}).replace(b"NAME", b"\0AME")
    assert harness.load(content).new_artists == 1


def test_import_member_with_parent_path_writes_no_file(harness):
    harness.load(build_zip({"../outside.jsonl": format_jsonl({"name": "Low"})}))
    assert list(harness.get_tags()) == ["Low"] and not list(harness.root.parent.glob("outside*"))


@pytest.mark.parametrize("archive_kind", ["gzip", "zip", "gzip in a zip", "tar.gz"])
def test_import_decompression_bomb_is_refused(harness, archive_kind):
    with pytest.raises(TooLargeError, match="times its size"):
        harness.load(
            ARCHIVE_BUILDERS[archive_kind](
                format_jsonl({"name": "Low"}).encode() + (b" " * 9999 + b"\n") * 4000
            )
        )
    assert harness.list_artists() == []


def test_import_past_size_limit_raises_too_large(harness):
    overlong_line = '{"name": "' + "x" * MAX_LINE_LENGTH * 2
    for content, cause in [
        (build_zip({str(n): "" for n in range(MAX_MEMBERS + 1)}), "10,000 files"),
        (overlong_line, "longer than"),
        (format_jsonl({"name": "Low"}) + "\n" * 2_100_000, "blank lines"),
        ("[" + overlong_line, "is over"),
        ('[{"name": ' + "[" * 100_000, "nested"),
    ]:
        with pytest.raises(TooLargeError, match=cause):
            harness.load(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("[]", "empty"),
        ("artist,tag,count\n", "no rows"),
        ("artist,tag,count\nLow,,1\n", "Line 2: The tag is missing"),
        ("band name,style,n\nLow,slowcore,1\n", "artist,tag,count"),
        ('[{"name": "Low"},\n{"name" "Wire"}, {"name": "Can"}]', "JSON at or after line 2"),
        pytest.param(build_zip({"xl/workbook.xml": "<x/>"}), "workbook is damaged", id="xlsx"),
        pytest.param(build_zip({"content.xml": "<x/>"}), "Save it as .xlsx or CSV", id="ods"),
        pytest.param(build_zip({"notes.txt": "Low"}), "no file in a known format", id="zip"),
    ],
)
def test_import_unusable_file_reports_cause(harness, content, cause):
    with pytest.raises(InvalidError, match=cause):
        harness.load(content)


def test_import_missing_file_raises_invalid(harness):
    with pytest.raises(InvalidError, match="nowhere: No such file"):
        import_files(harness.catalogue, [harness.root / "nowhere"])


def test_import_before_commit_reports_progress(harness):
    reports = []
    content = format_jsonl(*({"name": f"Artist {n}", "bio": "x" * 100} for n in range(5000)))
    harness.load(
        content, report=lambda _, result, total: reports.append((result, total, harness.get_tags()))
    )
    assert reports[-1] == (len(content), len(content), {}) and reports[0][0] < len(content)
    assert len(harness.list_artists()) == 5000
