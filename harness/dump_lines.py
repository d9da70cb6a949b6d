"""The JSON lines of generated dumps, in the shapes of MusicBrainz and ListenBrainz."""

import random

import msgspec

from harness.dump_data import MirrorArtist, make_mbid, make_name

_COUNTRIES = ("US", "GB", "JP", "DE", "BR", "SE", "KR", None)
_TYPE_IDS = [make_mbid(10**9 + number) for number in range(12)]
_UNMATCHED_SHARE = 0.285


class LineWriter:
    """Encodes entities. `random` supplies the values that no test depends on."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def encode_artist(self, artist, members=(), recording_count=0):
        """Return an artist's line. Each recording relation adds about 500 bytes."""
        slug = artist.mbid[:8]
        urls = {
            "wikidata": f"https://www.wikidata.org/wiki/Q{int(slug, 16)}",
            "discogs": f"https://www.discogs.com/artist/{int(slug, 16)}",
            "free streaming": f"https://open.spotify.com/artist/{slug}{artist.mbid[-12:]}aZ",
            "bandcamp": f"https://{slug}.bandcamp.com/",
        }
        relations = [
            *(
                self._build_relation(kind, "url", {"id": self._make_id(), "resource": url})
                for kind, url in list(urls.items())[: 4 if artist.tags else 1]
            ),
            *(
                self._build_relation("member of band", "artist", _build_reference(member))
                for member in members
            ),
            *(
                self._build_relation("producer", "recording", self._build_recording())
                for _ in range(recording_count)
            ),
        ]
        tags = _build_tags(artist.tags)
        life_span = {"begin": artist.begin and str(artist.begin), "end": None, "ended": False}
        alias = {"name": artist.name.upper(), "sort-name": artist.name, "type": "Search hint"}
        return self._encode_shuffled(
            _build_reference(artist)
            | {"tags": tags, "genres": tags[:3], "relations": relations, "life-span": life_span}
            | {"country": _COUNTRIES[int(slug, 16) % 8], "gender": None, "aliases": [alias]}
            | {"area": None, "annotation": None, "rating": {"value": None, "votes-count": 0}}
        )

    def encode_release_group(self, artists, tags, year, recording_count=0):
        """Return the line of a release group that is credited to `artists`."""
        credits = [
            {"name": artist.name, "joinphrase": "", "artist": _build_reference(artist)}
            for artist in artists
        ]
        relations = [
            self._build_relation("other", "recording", self._build_recording())
            for _ in range(recording_count)
        ]
        return self._encode_shuffled(
            {"id": self._make_id(), "title": self._make_title(), "artist-credit": credits}
            | {"primary-type": "Album", "primary-type-id": _TYPE_IDS[1], "secondary-types": []}
            | {"first-release-date": f"{year}-05-01", "relations": relations, "aliases": []}
            | {"tags": _build_tags(tags), "genres": _build_tags(tags)[:3], "disambiguation": ""}
        )

    def _encode_shuffled(self, entity):
        """Encode `entity` with its keys in a random order, as Perl's hashes give them."""
        items = list(entity.items())
        split = self.random.randrange(len(items))
        return msgspec.json.encode(dict(items[split:] + items[:split])) + b"\n"

    def _build_relation(self, kind, target_type, target):
        return {
            "type": kind,
            "type-id": _TYPE_IDS[len(kind) % len(_TYPE_IDS)],
            "direction": "backward" if target_type == "artist" else "forward",
            "target-type": target_type,
            target_type: target,
            **{"begin": None, "end": None, "ended": False, "attributes": []},
            **{"attribute-ids": {}, "attribute-values": {}},
            **{"source-credit": "", "target-credit": ""},
        }

    def _build_recording(self):
        recording = {"id": self._make_id(), "title": self._make_title(), "disambiguation": ""}
        return recording | {"length": self.random.randrange(10**6), "video": False, "isrcs": []}

    def _make_id(self):
        digits = f"{self.random.getrandbits(128):032x}"
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    def _make_title(self):
        return make_name(self.random.randrange(10**7))


def make_unlistened_artist(number, tags=None):
    return MirrorArtist(make_mbid(10**8 + number), make_name(10**7 + number), tags or {})


def encode_listener_lines(artists, top_lists):
    """Yield a statistics line for each list of artist indices, with unmatched names added."""
    encode = msgspec.json.encode
    entries = [
        b'"artist_name":%b,"artist_mbid":"%b"}' % (encode(artist.name), artist.mbid.encode())
        for artist in artists
    ]
    unmatched = [
        b'"artist_name":"%b","artist_mbid":null}' % make_name(number).encode()
        for number in range(20_000_000, 20_002_000)
    ]
    prefixes = [b',{"listen_count":%d,' % (2_000 // (rank + 2) + 1) for rank in range(1_100)]
    for user_id, indices in enumerate(top_lists, 1):
        selected = [entries[index] for index in indices.tolist()]
        selected += unmatched[user_id % 1_500 :][: int(len(selected) * _UNMATCHED_SHARE)]
        parts = [b""] * (2 * len(selected))
        parts[::2], parts[1::2] = prefixes[: len(selected)], selected
        yield (
            b'{"user_id":%d,"count":%d,"from_ts":1009843200,"to_ts":1792022400,"data":[%b],'
            b'"last_updated":1792022400}\n' % (user_id, len(selected), b"".join(parts)[1:])
        )


def _build_reference(artist):
    return {"id": artist.mbid, "name": artist.name, "sort-name": artist.name} | {
        "type": "Group",
        "type-id": _TYPE_IDS[0],
        "disambiguation": "",
    }


def _build_tags(tags):
    return [{"name": name, "count": int(count)} for name, count in tags.items()]
