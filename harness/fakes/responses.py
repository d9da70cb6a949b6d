"""The responses of each fake service, in the formats that the real services document."""

import re
from urllib.parse import unquote

from harness.fakes.data import FakeResponse, rank_by_listeners, render_article
from harness.fakes.lastfm_responses import serve_lastfm
from tagaura.domain.artist_names import fold_case_and_accents


def _build_not_found_response(text="Not Found"):
    return FakeResponse({"error": text, "code": 404}, 404)


class FakeServiceData:
    """The artists and users that all fake services serve, and the services' limits."""

    def __init__(self):
        self.artists = []
        self.play_counts = {}  # user name -> [(artist, play count)]
        self.following = {}
        self.private_users = set()
        self.non_musician_titles = {"Slow Records", "Leeds"}
        self.redirects = {"Slow Recs": "Slow Records"}
        self.disambiguations = set()
        self.lastfm_page_size = 50  # regardless of the requested limit
        self.dbpedia_max_rows = 10_000
        self.musicbrainz_max_search_depth = 500  # as on the public server; None on a mirror
        self.wikidata_lag_type = None  # "db" or "wikibase-queryservice" while Wikidata lags
        self.listenbrainz_required_token = None  # for the popularity endpoint

    def add(self, *artists):
        self.artists += artists
        return artists[0]

    def handle_request(self, request):
        token = self.listenbrainz_required_token
        is_protected = token and request.path.startswith("/popularity/")
        if is_protected and request.headers["Authorization"] != f"Token {token}":
            return FakeResponse({"error": "A token is required."}, 401)
        if request.service in ("metabrainz_dumps", "wikidata_query"):  # they have their own servers
            return _build_not_found_response()
        return getattr(self, f"_serve_{request.service}")(request.path, request.query)

    def _find_artist(self, **criteria):
        ((key, value),) = criteria.items()
        return next((artist for artist in self.artists if getattr(artist, key) == value), None)

    def _serve_musicbrainz(self, path, query):
        assert query["fmt"] == "json"
        if path == "/artist":
            return self._search_artists(query)
        mbid = path.removeprefix("/artist/")
        if merged := next((artist for artist in self.artists if mbid in artist.former_mbids), None):
            return FakeResponse({}, 301, {"Location": f"{merged.mbid}?fmt=json&inc=aliases"})
        if not (artist := self._find_artist(mbid=mbid)):
            return _build_not_found_response()
        bands = [band for band in self.artists if any(member is artist for member in band.members)]
        relations = [
            {
                "type": "member of band",
                "direction": direction,
                "artist": {"id": a.mbid, "name": a.name},
            }
            for direction, artists in (("backward", artist.members), ("forward", bands))
            for a in artists
        ]
        if artist.title and artist.is_linked:
            relations.append({"type": "wikidata", "url": {"resource": _format_item_url(artist)}})
        return FakeResponse(_build_musicbrainz_artist(artist) | {"relations": relations})

    def _search_artists(self, query):
        terms = re.findall(r'(\w+):"((?:\\.|[^"\\])*)"', query["query"])
        assert " OR ".join(f'{key}:"{text}"' for key, text in terms) == query["query"]
        terms = [(key, fold_case_and_accents(re.sub(r"\\(.)", r"\1", text))) for key, text in terms]

        def matches(artist):
            fields = {"artist": [artist.name], "alias": artist.aliases, "tag": artist.tags}
            return any(
                f" {t} " in f" {fold_case_and_accents(value)} "
                for key, t in terms
                for value in fields[key]
            )

        hits, start = list(filter(matches, self.artists)), int(query["offset"])
        size = int(query["limit"]) if int(query["limit"]) <= 100 else 25
        max_depth = self.musicbrainz_max_search_depth
        if max_depth and start + size > max_depth:  # however few hits there are
            return FakeResponse({"error": f"The search depth exceeds {max_depth}."}, 400)
        return FakeResponse(
            {
                "count": len(hits),
                "artists": [*map(_build_musicbrainz_artist, hits[start : start + size])],
            }
        )

    def _serve_wikidata(self, path, query):
        ids = query["ids"].split("|")
        assert len(ids) <= 50
        if self.wikidata_lag_type and "maxlag" in query:
            error = {"code": "maxlag", "lag": 540.5, "type": self.wikidata_lag_type}
            return FakeResponse({"error": error}, 200, {"Retry-After": "0"})
        return FakeResponse(
            {"entities": {value: self._build_entity(value, query) for value in ids}}
        )

    def _build_entity(self, item_id, query):
        if item_id == "Q1":  # its only label is the default one
            labels = {"mul": {"value": "Slowcore"}} if "mul" in query["languages"] else {}
            return {"id": item_id, "labels": labels, "sitelinks": {}}
        if item_id == "Q2":
            return {"id": item_id, "labels": {}, "sitelinks": {}}
        if item_id == "Q3":
            return {
                "id": item_id,
                "claims": {},
                "sitelinks": {"enwiki": {"title": min(self.non_musician_titles)}},
            }
        if not (artist := self._find_artist(item_id=item_id)):
            return {"id": item_id, "missing": ""}
        claims = {
            "P136": [
                _build_claim({"id": "Q1"}),
                _build_claim({"id": "Q2"}),
                {"mainsnak": {"snaktype": "somevalue"}},
            ],
            "P434": [_build_claim(artist.mbid)] if artist.item_has_mbid else [],
        }
        sitelinks = {"enwiki": {"title": artist.title}} if artist.title else {}
        return {"id": item_id, "claims": claims, "sitelinks": sitelinks}

    def _serve_wikipedia(self, path, query):
        assert query["maxlag"] == "5" and query["formatversion"] == "2"
        if query["action"] == "query":
            return FakeResponse({"query": self._resolve_titles(query["titles"].split("|"))})
        title = self.redirects.get(query["page"], query["page"])
        if not (props := self._get_page_properties(title)):
            return FakeResponse({"error": {"code": "missingtitle"}})
        artist = self._find_artist(title=title)
        categories = [
            {"category": "English_rock_groups"},
            {"category": "Use_dmy_dates", "hidden": True},
            {"category": "British_band_stubs"},
        ]
        text = render_article(artist) if artist else f"<p>{title} is an everyday thing.</p>"
        parsed = {"title": title, "text": text, "properties": props, "categories": categories}
        return FakeResponse({"parse": parsed})

    def _get_page_properties(self, title):
        if title in self.disambiguations:
            return {"wikibase_item": "Q4", "disambiguation": ""}
        if artist := self._find_artist(title=title):
            return {"wikibase_item": artist.item_id}
        return {"wikibase_item": "Q3"} if title in self.non_musician_titles else None

    def _resolve_titles(self, titles):
        assert len(titles) <= 50
        normalised = {title: title[0].upper() + title[1:] for title in titles}
        redirects = {title: self.redirects.get(title, title) for title in normalised.values()}
        return {
            "normalized": [{"from": a, "to": b} for a, b in normalised.items() if a != b],
            "redirects": [{"from": a, "to": b} for a, b in redirects.items() if a != b],
            "pages": [
                {"title": title, "ns": 0}
                | (
                    {"pageprops": props}
                    if (props := self._get_page_properties(title))
                    else {"missing": True}
                )
                for title in sorted(set(redirects.values()))
            ],
        }

    def _serve_dbpedia(self, path, query):
        resource = "http://dbpedia.org/resource/"
        rows = [
            {"s": {"value": iri}, "p": {"value": predicate}, "o": {"value": resource + target}}
            for iri in re.findall(f"<({resource}[^>]*)>", query["query"])
            if self._find_artist(title=unquote(iri.removeprefix(resource)).replace("_", " "))
            for predicate, target in (
                ("http://dbpedia.org/ontology/recordLabel", "Old_Label"),
                ("http://purl.org/dc/terms/subject", "Category:Quartets"),
            )
        ]
        truncation_headers = (
            {"X-SPARQL-MaxRows": str(self.dbpedia_max_rows)}
            if len(rows) > self.dbpedia_max_rows
            else {}
        )
        return FakeResponse(
            {"results": {"bindings": rows[: self.dbpedia_max_rows]}}, 200, truncation_headers
        )

    def _serve_listenbrainz(self, path, query):
        match [unquote(part) for part in path.strip("/").split("/")]:
            case ["validate-token"]:
                return FakeResponse({"code": 200, "message": "Token invalid.", "valid": False})
            case ["metadata", "artist"]:
                artists = (
                    self._find_artist(mbid=mbid) for mbid in query["artist_mbids"].split(",")
                )
                return FakeResponse(
                    [_build_artist_metadata(artist) for artist in artists if artist]
                )
            case ["popularity", "artist"]:
                artists = {mbid: self._find_artist(mbid=mbid) for mbid in query["artist_mbids"]}
                counts = {mbid: artist and artist.listeners for mbid, artist in artists.items()}
                return FakeResponse(
                    [{"artist_mbid": m, "total_user_count": n} for m, n in counts.items()]
                )
            case ["stats", "artist", mbid, "listeners"]:
                rows = [
                    {"user_name": user, "listen_count": count}
                    for user, plays in self.play_counts.items()
                    for artist, count in plays
                    if artist.mbid == mbid and user not in self.private_users
                ]
                return (
                    FakeResponse({"payload": {"listeners": rows[:10]}})
                    if rows
                    else FakeResponse(b"", 204)
                )
            case ["stats", "sitewide", "artists"]:
                return _build_statistics_response(
                    [(artist, artist.listeners) for artist in rank_by_listeners(self.artists)]
                )
            case ["stats", "user", user, "artists"] if user in self.play_counts:
                return (
                    FakeResponse(b"", 204)
                    if user in self.private_users
                    else _build_statistics_response(self.play_counts[user])
                )
            case ["user", user, "following"] if user in self.play_counts:
                return FakeResponse({"following": self.following.get(user, []), "user": user})
        return _build_not_found_response()

    def _serve_labs(self, path, query):
        assert path == "/similar-artists/json" and query["algorithm"]
        artist = self._find_artist(mbid=query["artist_mbids"])
        similar = enumerate(artist.similar if artist else ())
        return FakeResponse(
            [{"artist_mbid": a.mbid, "name": a.name, "score": 99 - n} for n, a in similar]
        )

    def _serve_lastfm(self, path, query):
        return serve_lastfm(self, query)


def _format_item_url(artist):
    return f"https://www.wikidata.org/wiki/{artist.item_id}"


def _build_claim(value):
    return {"rank": "normal", "mainsnak": {"datavalue": {"value": value}}}


def _build_musicbrainz_artist(artist):
    return {
        "id": artist.mbid,
        "name": artist.name,
        "type": "Group",
        "disambiguation": artist.disambiguation,
        "life-span": {"begin": "1989-10", "end": None},
        "aliases": [{"name": alias, "type": None} for alias in artist.aliases],
        "tags": [{"name": tag, "count": count} for tag, count in sorted(artist.tags.items())],
    }


def _build_artist_metadata(artist):
    return {
        "artist_mbid": artist.mbid,
        "name": artist.name,
        "rels": {"wikidata": _format_item_url(artist)} if artist.title and artist.is_linked else {},
        "tag": {"artist": [{"tag": tag, "count": count} for tag, count in artist.tags.items()]},
    }


def _build_statistics_response(plays):
    rows = [{"artist_name": a.name, "artist_mbid": a.mbid, "listen_count": n} for a, n in plays]
    return FakeResponse({"payload": {"artists": rows[:1000]}})
