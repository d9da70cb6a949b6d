"""Requests that follow the OpenAPI document and name what the fuzzed service has.

Schemathesis's own values are random text, with which few requests get past a 404.
"""

from typing import NamedTuple

from harness.factories import TOKEN
from harness.fakes.data import make_mbid
from harness.fakes.listenbrainz import USER_TOKEN
from harness.fakes.music_collection import PASSWORDS
from tests.service.fuzzing.site import DELETABLE_LISTENERS, LISTENERS, PASSWORD_OWNER

_MBIDS = [make_mbid("Band 4"), make_mbid("Band 50"), make_mbid("nobody")]
_ARTISTS = ["Band 1", "t:2", "Band 50", "AC/DC", "Band 0", "Band 7", "Untagged", _MBIDS[0]]
_TAGS = ["shoegaze", "dream pop", "jazz", "dub", "bebop"]
_VALUES_BY_NAMES = {
    "artist artists unlike a b q target exclude within": _ARTISTS,
    "tag tags must never more less": _TAGS,
    "listener listeners friends unfollow allow disallow": ["ann", *LISTENERS],
    "mbid former_mbids artist_mbids": _MBIDS,
    "name cloud": ["calm", "calm", "Bnad 3"],
    "item": ["shoegaze", "tags:shoegaze", "t:4", "bob"],
    "fields": ["tags", "tags:1e6,bio:0.5", "bio", "links:1e-300", "tags:0", "tags:-1,bio"],
    "sources": [{"aura": 0}, {"links": 1e6, "friends": 1e-300}, {"experts": 1, "collaborative": 0}],
    "where": ["jazz OR country:JP", "NOT bio:loud", "active:[1960 TO] type:group", "end:<1999", ""],
    "phrase": ["like Band 2 but more jazz", "Band 50, not dub, recent", "less bebop", "from Japan"],
    "country": ["JP", "gb", "ZZ"],
    "since until": ["0001-01-01", "2020-02-29", "9999-12-31"],
    "at": ["0001-01-01T00:00:00+14:00", "2020-02-29T12:00:00", "9999-12-31T23:59:59-12:00"],
    "weight": [1, 1, 1, -1, -1, 0, 0.5, 1e6, -1e6, 1e-300],
    "user": ["ann"],
    "users": ["listenbrainz:ann", "lastfm:ann"],
    "secret": [PASSWORDS["ann"], USER_TOKEN],
    "password current_password new_password": [PASSWORDS["ann"]],
    "encoding": ["utf-8", "cp1252", "utf-16"],
    "job schedule": ["1", "2"],
    "values": [{}, {"lidarr_search": True}, {"lidarr_search": None, "lidarr_root_directory": "/"}],
}
_VALUES = {name: values for names, values in _VALUES_BY_NAMES.items() for name in names.split()}
_DELETABLE_VALUES = {"artist": ["Band 30", "Band 31"], "listener": ["cy"], "link": [1]}
#: How often an option is sent that most requests need. Up to three others are added.
_PROBABILITY_BY_OPTION = {"artists": 0.8, "artist": 0.8, "tags": 0.6, "tag": 0.6, "weight": 0.5}
_HISTORY = b"artist,track,date\nBand 2,Song,2020-01-13 10:00\nBand 50 & Nobody,Song,2021-01-13\n"
_LISTEN = {"listened_at": 1.6e9, "track_metadata": {"artist_name": "Band 2", "track_name": "Song"}}
#: The bodies that the document does not describe.
_BODY_BY_PATH = {
    "/api/v1/history": _HISTORY,
    "/api/v1/listener/history": _HISTORY,
    "/1/submit-listens": {"listen_type": "single", "payload": [_LISTEN]},
}
#: The callers, by an operation's `x-access`. The last of each is sometimes refused.
_CALLERS_BY_ACCESS = {
    "open": ["operator", "listener", "anonymous"],
    "public": ["operator", "listener", "anonymous"],
    "signed-in": ["operator", "listener"] * 4 + ["anonymous"],
    "listener": ["operator", "listener"] * 4 + ["anonymous"],
    "operator": ["operator"] * 8 + ["listener", "anonymous"],
}


class GeneratedRequest(NamedTuple):
    caller: str
    headers: dict
    path_parameters: dict
    query: dict
    body: object  # None if the operation has none


class RequestGenerator:
    """`run_values` is the result of `fill_data_directory`."""

    def __init__(self, document, run_values):
        self._document, self._run_values = document, run_values

    def generate_request(self, method, path, rng):
        operation = self._document["paths"][path][method.lower()]
        self._rng, self._values = rng, _VALUES | self._select_values(method.upper(), path)
        self._needs_listener = operation["x-access"] == "listener" or "recommend" in path
        path_parameters, query = (
            self._generate_parameters(operation, location) for location in ("path", "query")
        )
        body = _BODY_BY_PATH.get(path)
        if body is None and "requestBody" in operation:
            (content,) = operation["requestBody"]["content"].values()
            body = self._generate_value(content["schema"], "")
        caller = rng.choice(_CALLERS_BY_ACCESS[operation["x-access"]])
        listener = (body if isinstance(body, dict) else query).get("listener") or "ann"
        token = TOKEN if caller == "operator" else self._run_values["tokens"][listener]
        headers = {} if caller == "anonymous" else {"Authorization": f"Bearer {token}"}
        return GeneratedRequest(caller, headers, path_parameters, query, body)

    def _select_values(self, method, path):
        """Return the values that differ for this operation."""
        values = dict(self._run_values)
        if path.endswith("/feedback"):
            values["artist"] = values["discovery"]
        if path.endswith(("/session", "/password")):
            values["name"] = values["listener"] = [PASSWORD_OWNER]
        if (method, path) == ("POST", "/api/v1/artists"):
            values["id"] = ["t:30", "new:1"]
        if method == "DELETE":
            values |= _DELETABLE_VALUES
        if (method, path) == ("DELETE", "/api/v1/listener"):
            values["listener"] = DELETABLE_LISTENERS[1:]
        return values

    def _generate_parameters(self, operation, location):
        parameters = [item for item in operation["parameters"] if item["in"] == location]
        properties = {item["name"]: item["schema"] for item in parameters}
        required = [item["name"] for item in parameters if item["required"]]
        return self._generate_object({"properties": properties, "required": required}, True)

    def _generate_object(self, schema, is_top_level):
        rng, properties = self._rng, schema.get("properties", {})
        probabilities = _PROBABILITY_BY_OPTION | {"listener": 0.9 * self._needs_listener}
        names = [name for name in properties if rng.random() < probabilities.get(name, 0)]
        names += schema.get("required", ())
        names += rng.sample(
            [*properties], min(rng.randrange(2 + 2 * is_top_level), len(properties))
        )
        return {name: self._generate_value(properties[name], name) for name in names}

    def _generate_value(self, schema, name):
        rng, kind = self._rng, schema.get("type")
        if reference := schema.get("$ref"):
            schemas = self._document["components"]["schemas"]
            return self._generate_value(schemas[reference.rpartition("/")[2]], name)
        if variants := schema.get("anyOf") or schema.get("oneOf"):
            variants = [variant for variant in variants if variant.get("type") != "null"]
            return self._generate_value(rng.choice(variants), name)
        if "enum" in schema or "const" in schema:
            return rng.choice(schema.get("enum") or [schema["const"]])
        if kind == "array":
            return [self._generate_value(schema["items"], name) for _ in range(rng.randint(1, 2))]
        if "properties" in schema:
            return self._generate_object(schema, not name)
        if kind == "boolean":
            return rng.random() < 0.5
        if kind == "object" and name not in ("fields", "sources", "values"):
            return {rng.choice(_TAGS): 2} if name == "tags" else {}
        if name in self._values:
            return rng.choice(self._values[name])
        if kind in ("integer", "number"):
            minimum, maximum = schema.get("minimum", 0), schema.get("maximum", 2**63)
            numbers = [minimum, maximum, 1, 3, 50, 1980, *[0.5] * (kind == "number")]
            return rng.choice([number for number in numbers if minimum <= number <= maximum])
        return "text"
