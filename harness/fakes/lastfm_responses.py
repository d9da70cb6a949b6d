"""The responses of the fake Last.fm. `data` is the `FakeServiceData`."""

from urllib.parse import unquote_plus

from harness.fakes.data import FakeResponse, rank_by_listeners

LASTFM_KEY = "0123456789abcdef0123456789abcdef"


def serve_lastfm(data, query):
    if query["api_key"] != LASTFM_KEY:
        return FakeResponse({"error": 10, "message": f"Invalid API key {query['api_key']}"}, 403)
    artists = [artist for artist in data.artists if artist.lastfm_tags is not None]
    user, method = query.get("user"), query["method"]
    if method.startswith("artist."):
        return _serve_artist(artists, query)
    if user and (user not in data.play_counts or user in data.private_users):
        return FakeResponse(
            {"error": 17 if user in data.private_users else 6, "message": "No"}, 403
        )
    if method == "user.getFriends":
        users = [
            {"name": name, "realname": "Real Name", "country": "Narnia"}
            for name in data.following.get(user, ())
        ]
        no_friends_response = FakeResponse({"error": 6, "message": "no such page"}, 400)
        return _paginate(data, "friends", "user", users, query) if users else no_friends_response
    tagged = [
        artist for artist in artists if "tag" not in query or query["tag"] in artist.lastfm_tags
    ]
    plays = (
        data.play_counts[user] if user else [(artist, 1) for artist in rank_by_listeners(tagged)]
    )
    rows = [{"name": artist.name, "playcount": str(count), "mbid": ""} for artist, count in plays]
    return _paginate(data, "artists" if "chart" in method else "topartists", "artist", rows, query)


def _serve_artist(artists, query):
    name = unquote_plus(query.get("artist", ""))  # Last.fm URL-decodes names twice
    matches = [
        artist
        for artist in artists
        if (artist.lastfm_name or artist.name).lower() == name.lower()
        or artist.mbid == query.get("mbid")
    ]
    if not matches:
        return FakeResponse({"error": 6, "message": "The artist you supplied could not be found"})
    artist = matches[0]
    name = artist.lastfm_name or artist.name
    if query["method"] == "artist.getTopTags":
        tags = [{"name": tag, "count": count} for tag, count in artist.lastfm_tags.items()]
        return FakeResponse({"toptags": _format_list("tag", tags) | {"@attr": {"artist": name}}})
    similar = _format_list("artist", [{"name": other.name} for other in artist.lastfm_similar])
    stats = {"listeners": str(artist.listeners * 1000)}
    return FakeResponse(
        {"artist": {"name": name, "mbid": artist.mbid, "stats": stats, "similar": similar}}
    )


def _paginate(data, key, item_key, rows, query):
    size, page_number = data.lastfm_page_size, int(query["page"])
    paging = {"totalPages": str(-(-len(rows) // size)), "user": query.get("user", "")}
    page_rows = _format_list(item_key, rows[(page_number - 1) * size : page_number * size])
    return FakeResponse({key: page_rows | {"@attr": paging}})


def _format_list(key, items):
    """Encode a list as Last.fm does: one item as an object, and no items as text."""
    return {key: items[0] if len(items) == 1 else items} if items else {"#text": "\n"}
