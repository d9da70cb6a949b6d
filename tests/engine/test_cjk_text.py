"""Text without spaces between its words, in scores, `where` and the biography search."""

import pytest

from harness.factories import build_catalogue

TEXTS = {
    "Kumo": "來自臺北的後搖滾樂團成立於二〇〇五年" * 9,
    "Umi": "這個後搖滾樂團沒有主唱",
    "Hoshi": "京都出身のジャズピアニスト",
    "Tsuki": "大阪で活動するピアニストです",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [
        {"name": name, "bio": text, "texts": {"notes": text}} for name, text in TEXTS.items()
    ]
    return build_catalogue(tmp_path_factory.mktemp("cjk"), records)


def test_artists_with_words_in_common_are_similar(client):
    assert [result.name for result in client.similar("Hoshi", fields={"notes": 1}).results] == [
        "Tsuki"
    ]


@pytest.mark.parametrize("where", ["notes:後搖滾", 'bio:"後搖滾"'])
def test_where_finds_a_word_inside_a_sentence(client, where):
    assert {artist.name for artist in client.artists(where=where).results} == {"Kumo", "Umi"}


def test_biography_search_shows_the_word(client):
    results = client.search("後搖滾", field="bio").results
    assert ["後搖滾" in result.matched for result in results] == [True, True]
