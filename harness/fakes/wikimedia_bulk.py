"""A loopback stand-in for QLever's Wikidata endpoint and Wikipedia's batched revision query."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit


class WikimediaBulkServer(ThreadingHTTPServer):
    """Serves `/sparql` from `rows_by_property`, and `/api.php` from `wikitext_by_title`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _WikimediaBulkHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: (MBID, name) pairs by property id. The key "title" has the artists' article titles.
        self.rows_by_property = {}
        self.wikitext_by_title = {}
        #: A larger batch is continued, as when a response reaches the API's size limit.
        self.max_revision_count = 50
        #: Maps a request's parameters to an HTTP error status, or to None.
        self.get_error_status = lambda parameters: None
        self.omitted_row_count = 0
        self.requested_titles, self.user_agents = [], set()

    def build_sparql_response(self, parameters):
        query = parameters["query"]
        used_prefixes = set(re.findall(r"\b(wdt|rdfs|schema):\w", query))
        assert used_prefixes <= set(re.findall(r"PREFIX (\w+):", query))
        property_id = re.findall(r"wdt:(P\d+)", query)[-1].replace("P434", "title")
        rows = self.rows_by_property.get(property_id, [])
        bindings = [_build_binding(property_id, mbid, name) for mbid, name in rows]
        total_count = len(bindings) + self.omitted_row_count
        return {"results": {"bindings": bindings}, "meta": {"result-size-total": total_count}}

    def build_revision_response(self, parameters):
        titles = parameters["titles"].split("|")
        assert len(titles) <= 50
        assert (parameters["rvsection"], parameters["maxlag"]) == ("0", "5")
        self.requested_titles.append(titles)
        pages = [{"ns": 0, "title": title} for title in titles]
        for index, page in enumerate(pages):
            if (wikitext := self.wikitext_by_title.get(page["title"])) is None:
                page["missing"] = True
            elif index < self.max_revision_count:
                page["revisions"] = [{"slots": {"main": {"content": wikitext}}}]
        return {"query": {"pages": pages[::-1]}}


class _WikimediaBulkHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        parameters = dict(parse_qsl(url.query))
        server.user_agents.add(self.headers["User-Agent"])
        if status := server.get_error_status(parameters):
            return self.send_error(status)
        is_sparql = url.path == "/sparql"
        build = server.build_sparql_response if is_sparql else server.build_revision_response
        body = json.dumps(build(parameters)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)


def _build_binding(property_id, mbid, name):
    """A lower-case name is a label, and any other is the title of an article or a file."""
    binding = {"mbid": {"type": "literal", "value": mbid}}
    if name.islower():
        return binding | {"label": {"type": "literal", "xml:lang": "en", "value": name}}
    url = f"https://en.wikipedia.org/wiki/{quote(name.replace(' ', '_'))}"
    if property_id == "P18":
        url = f"http://commons.wikimedia.org/wiki/Special:FilePath/{quote(name)}"
    return binding | {"page": {"type": "uri", "value": url}}
