from tagaura.domain.artist import Artist
from tagaura.domain.attribution import build_attributions


def get_attributions(**fields):
    return {
        credit.source: credit
        for credit in build_attributions(Artist(key=1, **{"id": "x"} | fields))
    }


def test_attribution_service_source_links_to_artist_page():
    sources = {"musicbrainz": ["id", "tags"], "wikipedia": ["bio"], "lastfm": ["listeners"]}
    credits = get_attributions(name="A + B", mbid="m", wikipedia="A + B? (band)", sources=sources)
    assert [credit.url for credit in credits.values()] == [
        "https://musicbrainz.org/artist/m",
        "https://en.wikipedia.org/wiki/A_%2B_B%3F_(band)",
        "https://www.last.fm/music/A+%252B+B",
    ]
    assert credits["musicbrainz"].keys == ["tags"]
    assert "BY-NC-SA" in credits["musicbrainz"].licence


def test_attribution_biography_with_title_credits_wikipedia():
    credits = get_attributions(
        name="A", wikipedia="A", sources={"records": ["name", "wikipedia", "bio"]}
    )
    assert (credits["records"].keys, credits["wikipedia"].keys) == (["name"], ["wikipedia", "bio"])
    assert credits["wikipedia"].licence == "CC BY-SA 4.0"
    assert list(get_attributions(name="A", sources={"records": ["bio"]})) == ["records"]


def test_attribution_tags_credit_their_source():
    credits = get_attributions(
        id="hetrec:1", name="A", sources={"taggers": ["tags"], "mine": ["name"]}
    )
    assert "HetRec" in credits["taggers"].name
    assert (credits["mine"].name, credits["mine"].url) == ("mine", None)
    assert (
        "model-labelled"
        in get_attributions(name="A", sources={"starter": ["tags"]})["starter"].name
    )
