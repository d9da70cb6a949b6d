"""One round of every request that needs only the index, each with seeds of its own.

A function takes `RequestRecorder.send` and a `Household`. These requests also run on Solr.
"""

from tagaura.service.web.pages import PAGES

BASELINE_LABEL = "`GET similar`"
BULK = "100 artists"


def send_baseline(send, household):
    """Send the plain `similar` request, in whose time the others are expressed."""
    for artist in household.draw_ids(20):
        send("GET similar", {"artist": artist})


def send_rankings(send, household):
    seed, tag = household.draw_seed, household.draw_tag
    for variant, options in {
        "`model=paper`": {"model": "paper"},
        "`never`": {"never": tag()},
        "`diversity`": {"diversity": 0.5},
        "`country`": {"country": ["JP", "FR"]},
        "`include_related=false`": {"include_related": False},
        "`where`": {"where": f'("{tag()}" OR "{tag()}") begin:>=1990 NOT bio:disbanded'},
    }.items():
        send("GET similar", {"artist": seed().id, **options}, variant=variant)
    send("GET similar", {"artist": seed().name}, variant="by name")
    tags = [{"tag": tag()}, {"tag": tag(), "weight": -0.5}]
    send("POST steer", {"artists": [seed().id], "tags": tags})
    phrase = 'like "{}" and "{}" but more {}, not {}, recent'.format
    names = [artist.name for artist in (seed() for _ in range(20)) if '"' not in artist.name]
    send("POST steer", {"phrase": phrase(*names[:2], tag(), tag())}, variant="a phrase")
    send("GET phrase", {"phrase": phrase(*names[2:4], tag(), tag())})
    send("GET phrase", {"phrase": f"like {names[4][:-1]}q but more {tag()}x"}, variant="typos")
    send("POST why-not", {"artists": [seed().id], "target": seed().id})
    steered = {"artists": [seed().id], "tags": tags, "target": seed().id}
    send("POST why-not", steered, variant="steered")
    send("GET compare", {"a": seed().id, "b": seed().id})
    send("POST compare", {"artists": [seed().id], "tags": tags, "b": seed().id})
    send("POST similar/batch", {"artists": household.draw_ids(100)}, exemption=BULK)


def send_recommendations(send, household):
    send("POST recommend", {"artists": household.draw_ids(5)}, variant="5 artists")
    neighbours = household.client.similar(household.draw_seed().id, limit=45, reasons=0).results
    profile = [*household.draw_ids(5), *(result.id for result in neighbours)]
    send("POST recommend", {"artists": profile}, variant="50 artists")


def send_lookups(send, household):
    seed, tag = household.draw_seed, household.draw_tag
    send("GET artist", {"artist": seed().name})
    send("GET search", {"q": seed().name[:3]}, variant="type-ahead")
    name = seed().name
    send("GET search", {"q": name[:2] + name[3:]}, variant="a typo")
    send("GET search", {"q": f"toured {seed().name}", "field": "bio"}, variant="biographies")
    send("GET artists", {"offset": 100})
    send("GET artists", {"where": f'"{tag()}" OR "{tag()}" country:US'}, variant="`where`")
    send("POST artists/lookup", {"artists": [seed().name for _ in range(100)]}, exemption=BULK)
    send("GET tag", {"tag": tag()})
    send("GET tags", {"q": tag()[:2]})
    for path in (
        "countries",
        "fields",
        "index",
        "/healthz",
        "/readyz",
        "/metrics",
        "/openapi.json",
    ):
        send(f"GET {path}")


def send_integrations(send, household):
    seed, tag = household.draw_seed, household.draw_tag
    for method in ("getSimilar", "getInfo", "getTopTags", "search"):
        options = {"method": f"artist.{method}", "artist": seed().name}
        send("GET /2.0/", options, variant=f"`artist.{method}`")
    send("GET /2.0/", {"method": "tag.getTopArtists", "tag": tag()}, variant="`tag.getTopArtists`")
    send(
        "POST /2.0/",
        {"method": "tag.getSimilar", "tag": tag()},
        body=b"",
        variant="`tag.getSimilar`",
    )
    if mbid := seed().mbid:
        send("GET /similar-artists/json", {"artist_mbids": mbid})
        send("GET /lidarr", {"artist": seed().id})


def send_page_requests(send, household):
    for path in PAGES:
        send(f"GET /{path}")


QUERY_ROUND = [send_baseline, send_rankings, send_recommendations, send_lookups, send_integrations]
