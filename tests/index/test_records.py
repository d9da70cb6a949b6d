import msgspec
import pytest

from tagaura.domain.artist import Artist, Link
from tagaura.index.protocol import summarise_artist
from tagaura.index.records import decode_artist, decode_summary, encode_artist

ARTIST = Artist(
    key=7,
    id="x:7",
    name="Björk",
    aliases=["Bjork"],
    tags={"art pop": 3.0},
    links=[Link("origin", "Reykjavík")],
    metadata={"compressed": "the user's own key"},
)


@pytest.mark.parametrize("bio", [None, "", "Short.", "Guðmundsdóttir sings. " * 500])
def test_encode_artist_round_trip_keeps_artist_and_summary(bio):
    artist = msgspec.structs.replace(ARTIST, bio=bio)
    record = encode_artist(artist)
    assert decode_artist(record) == artist
    assert decode_summary(record) == summarise_artist(artist)
    assert len(record) < 1_000
