"""Writing a mirror of MetaBrainz's dumps, in the documented directory and archive layouts.

To keep generation cheap, an archive is a concatenation of xz streams or zstd frames. The lines of
the listened artists are distinct, and are compressed at a low preset. The remaining lines, which
are most of the bytes, are one block that is compressed once and repeated.
"""

import hashlib
import lzma
import random
import sys
import tarfile
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from harness import dump_data
from harness.dump_lines import LineWriter, encode_listener_lines, make_unlistened_artist
from tagaura.core.parallel import count_usable_cores, map_bounded

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DEFAULT_STAMP = "20261015-000003"
_LINES_PER_STREAM = 5_000
#: In the repeated block of artists, one line in 100 is a tagged artist with this many relations.
_LONG_LINE_RELATION_COUNT = 1_400


class CompressedBlock(NamedTuple):
    data: bytes
    size: int  # uncompressed


def compress_xz(data):
    return CompressedBlock(lzma.compress(data, preset=1), len(data))


def compress_zstd(data):
    return CompressedBlock(zstd.compress(data, 1), len(data))


def compress_lines(lines, compress, lines_per_stream=_LINES_PER_STREAM):
    lines = iter(lines)
    chunks = iter(lambda: b"".join(islice(lines, lines_per_stream)), b"")
    return list(map_bounded(compress, chunks, count_usable_cores()))


def write_tar(path, members, compress, tar_format=tarfile.GNU_FORMAT):
    """Write a compressed tar, and return its SHA-256. A member is bytes or `CompressedBlock`s."""
    checksum = hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = []
    for name, content in members.items():
        content = [compress(content)] if isinstance(content, bytes) else content
        header = tarfile.TarInfo(name)
        header.size, header.mtime = sum(block.size for block in content), 1_792_022_400.5
        header.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
        padding = bytes(-header.size % tarfile.BLOCKSIZE)
        blocks += [compress(header.tobuf(tar_format)), *content, compress(padding)]
    with path.open("wb") as file:
        for block in [*blocks, compress(bytes(tarfile.RECORDSIZE))]:
            file.write(block.data)
            checksum.update(block.data)
    return checksum.hexdigest()


def write_json_dump(root, stamp, entity, blocks):
    """Write `<entity>.tar.xz`, its line in `SHA256SUMS`, and `LATEST`. Return its path."""
    path = root / "data/json-dumps" / stamp / f"{entity}.tar.xz"
    members = dict.fromkeys(
        ("TIMESTAMP", "COPYING", "README", "REPLICATION_SEQUENCE", "SCHEMA_SEQUENCE"), b"1\n"
    ) | {f"mbdump/{entity}": blocks, "JSON_DUMPS_SCHEMA_NUMBER": b"1\n"}
    line = f"{write_tar(path, members, compress_xz)} *{path.name}"
    sums_path = path.with_name("SHA256SUMS")
    old_lines = sums_path.read_text().splitlines() if sums_path.exists() else []
    lines = [*(old for old in old_lines if not old.endswith(f"*{path.name}")), line]
    sums_path.write_text("\n".join(lines) + "\n")
    (root / "data/json-dumps/LATEST").write_text(f"{stamp}\n")
    return path


def write_statistics_dump(root, stamp, blocks, later_member_bytes=1 << 16):
    """Write the statistics archive and its checksum file. Return the archive's path."""
    name = f"listenbrainz-statistics-dump-{stamp}"
    directory = root / f"listenbrainz/fullexport/listenbrainz-dump-{stamp[4:8]}-{stamp}-full"
    members = {
        **dict.fromkeys(("SCHEMA_SEQUENCE", "TIMESTAMP", "COPYING"), b"1\n"),
        **dict.fromkeys(("lbdump/", "lbdump/statistics/"), b""),
        "lbdump/statistics/artists_all_time.jsonl": blocks,
        "lbdump/statistics/artists_half_yearly.jsonl": random.randbytes(later_member_bytes),
    }
    members = {f"{name}/{member}": content for member, content in members.items()}
    path = directory / f"{name}.tar.zst"
    checksum = write_tar(path, members, compress_zstd, tarfile.PAX_FORMAT)
    path.with_name(f"{path.name}.sha256").write_text(checksum)
    return path


def generate_mirror(root, size, base_artists=(), *, stamp=DEFAULT_STAMP, seed=0):
    """Write the three archives under `root`. Return the listened artists, with their clusters."""
    rng, writer = np.random.default_rng(seed), LineWriter(seed)
    artists = dump_data.generate_artists(size, base_artists, rng)
    lines = encode_listener_lines(artists, dump_data.generate_top_lists(size, artists, rng))
    write_statistics_dump(root, stamp, compress_lines(lines, compress_zstd, 500))
    write_json_dump(root, stamp, "artist", _build_artist_blocks(size, artists, writer))
    write_json_dump(
        root, stamp, "release-group", _build_release_group_blocks(size, artists, writer)
    )
    return artists


def _build_artist_blocks(size, artists, writer):
    """As in the real dump, the first artists in a thousand have lines of about 90 kB."""

    def encode_listened_artist(index):
        members = [make_unlistened_artist(4 * index + offset) for offset in range(index % 7 - 3)]
        is_early = index < size.artist_line_count // 1_000
        recording_count = (20_000 if index == 0 else 200) if is_early else 0
        return writer.encode_artist(artists[index], members, recording_count)

    def encode_other_artist(index):
        if index % 100 == 99:
            artist = make_unlistened_artist(index, artists[index % len(artists)].tags)
            return writer.encode_artist(artist, (), _LONG_LINE_RELATION_COUNT)
        return writer.encode_artist(make_unlistened_artist(index), (), index % 6)

    lines = map(encode_listened_artist, range(len(artists)))
    return _pad_blocks(lines, encode_other_artist, size.artist_line_count - len(artists))


def _build_release_group_blocks(size, artists, writer):
    """Half of the listened artists have a release group; one in five is a joint credit."""

    def encode_group(index, recording_count=0):
        artist = artists[index % len(artists)]
        partners = [artists[(index + size.cluster_count) % len(artists)]] if index % 5 == 0 else []
        year = artist.begin or 1960 + int(artist.mbid[:4], 16) % 66
        return writer.encode_release_group([artist, *partners], artist.tags, year, recording_count)

    count = len(artists) // 2
    lines = map(encode_group, range(count))
    return _pad_blocks(
        lines, lambda index: encode_group(index, index % 11), size.release_group_count - count
    )


def _pad_blocks(lines, encode_padding_line, padding_count):
    """Compress `lines`, then add `padding_count` lines. The last has no line feed."""
    repeat_count, remainder = divmod(padding_count - 1, _LINES_PER_STREAM)
    block_length = _LINES_PER_STREAM if repeat_count else remainder + 1
    padding = [encode_padding_line(index) for index in range(block_length)]
    last_lines = chain(padding[:remainder], [padding[remainder].rstrip()])
    return [
        *compress_lines(lines, compress_xz),
        *compress_lines(padding if repeat_count else [], compress_xz) * repeat_count,
        *compress_lines(last_lines, compress_xz),
    ]
