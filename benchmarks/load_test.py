"""Many connected users who think between requests, with a reindex in the middle.

Each keeps one connection to a loopback server. The users share its cores.
"""

import asyncio
import gc
import json
import random
import re
import resource
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import requests
import uvloop

import tagaura
from benchmarks import catalogues
from benchmarks.kernel import sample_artist_ids
from benchmarks.request_rate import WORKERS
from harness.factories import AUTH_HEADERS, TOKEN, run_server, wait_until

THINK_SECONDS = 10
REQUEST_MIX = {"similar": 40, "artist": 20, "steer": 15, "search": 15, "play": 10}
LISTENER_COUNT = 500
MAX_CONNECTIONS = 19_000
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def encode_request(path, query=None, body=None):
    target = f"GET /api/v1/{path}?{urlencode(query)}" if query else f"POST /api/v1/{path}"
    data = json.dumps(body) if body else ""
    headers = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(data)}"
    return f"{target} HTTP/1.1\r\n{headers}\r\n\r\n{data}".encode()


def build_request_pool(client, size):
    ids = sample_artist_ids(client.get_snapshot(), size, seed=7)
    tags = [item.tag for item in client.tags(limit=200).results]
    pool = []
    for item, kind in zip(
        ids, random.choices([*REQUEST_MIX], [*REQUEST_MIX.values()], k=len(ids)), strict=True
    ):
        if kind == "steer":
            data = encode_request(kind, body={"artists": [item], "tags": random.sample(tags, 2)})
        elif kind == "search":
            data = encode_request(kind, {"q": client.artist(item).name[: random.randint(2, 8)]})
        elif kind == "play":
            played = {
                "listener": f"load-{random.randrange(LISTENER_COUNT)}",
                "events": [{"artist": item}],
            }
            data = encode_request("listener/events", body=played)
        else:
            data = encode_request(kind, {"artist": item})
        pool.append((kind, data))
    return pool


class SimulatedUser(asyncio.Protocol):
    """One connection that sends random requests at exponentially distributed intervals.

    It uses callbacks and not streams, since the client's CPU time is taken from the server.
    """

    def __init__(self, pool, responses, think_seconds):
        self._pool, self._responses, self._think_seconds = pool, responses, think_seconds
        self._loop = asyncio.get_running_loop()
        self.finished = self._loop.create_future()
        self._kind, self._status, self._missing_bytes, self._buffer = None, None, 0, b""

    def connection_made(self, transport):
        self.transport = transport

    def schedule_request(self, end_time):
        """Send the next request after the think time, unless that is past `end_time`."""
        delay = random.expovariate(1 / self._think_seconds)
        # Latency counts from when the request is due, so that a busy client hides no delay.
        self._end_time, self._due_time = end_time, time.monotonic() + delay
        if self._due_time < end_time:
            self._loop.call_later(delay, self._send_request)
        else:
            self.finished.set_result(None)

    def data_received(self, data):
        if self._status is None:
            self._buffer += data
            headers, separator, data = self._buffer.partition(b"\r\n\r\n")
            if not separator:
                return
            self._status, self._missing_bytes = int(headers[9:12]), int(_LENGTH.search(headers)[1])
        self._missing_bytes -= len(data)
        if not self._missing_bytes:
            self._responses.append((self._kind, self._status, time.monotonic() - self._due_time))
            self._status, self._buffer = None, b""
            self.schedule_request(self._end_time)

    def connection_lost(self, error):
        if not self.finished.done():
            self._responses.append((self._kind, 0, 0))
            self.finished.set_result(None)

    def _send_request(self):
        if not self.finished.done():
            self._kind, data = random.choice(self._pool)
            self.transport.write(data)


async def simulate_users(url, pool, user_count, duration):
    """Return each response's kind, status and seconds, and the artist write's response."""
    loop, responses, users = asyncio.get_running_loop(), [], []
    # Beyond the open-file limit, a connection simulates several users with a shorter delay.
    connection_count = min(user_count, MAX_CONNECTIONS)
    think_seconds = THINK_SECONDS * connection_count / user_count
    create_user = partial(SimulatedUser, pool, responses, think_seconds)
    for first in range(0, connection_count, 500):
        connecting = [
            loop.create_connection(create_user, "127.0.0.1", urlsplit(url).port)
            for _ in range(min(500, connection_count - first))
        ]
        users += [user for _, user in await asyncio.gather(*connecting)]
    end_time = time.monotonic() + duration
    for user in users:
        user.schedule_request(end_time)

    await asyncio.sleep(duration / 2)
    artists = [{"name": f"Load {end_time} {index}", "tags": {"rock": 1}} for index in range(100)]
    write_response = await asyncio.to_thread(
        requests.post, f"{url}/api/v1/artists", json=artists, headers=AUTH_HEADERS
    )
    for user in users:
        await user.finished
    for user in users:
        user.transport.close()
    return responses, write_response


def count_recorded_plays(client):
    query = (
        "SELECT total(plays) FROM listens JOIN listeners USING (listener) WHERE name LIKE 'load-%'"
    )
    return client.catalogue.db.execute(query).fetchone()[0]


def run_load_test(name, user_levels):
    """Yield a row for each (users, seconds) in `user_levels`, until the mean exceeds 500 ms."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as temporary_directory:
        client = tagaura.open(
            shutil.copytree(
                catalogues.build_data_directory(name), Path(temporary_directory) / "data"
            )
        )
        pool = build_request_pool(client, 15_000)
        with run_server(client.settings.data_directory.root, workers=WORKERS) as url:
            for count, duration in user_levels:
                plays, generation = (
                    count_recorded_plays(client),
                    client.get_snapshot().manifest.name,
                )
                gc.disable()  # the client's own pauses would count as the server's
                responses, write_response = uvloop.run(simulate_users(url, pool, count, duration))
                gc.enable()
                swapped = client.get_snapshot().manifest.name != generation
                ms = np.array([seconds for *_, seconds in responses]) * 1e3
                acknowledged = sum(
                    kind == "play" and status == 200 for kind, status, _ in responses
                )
                yield {
                    "Users": count,
                    "Seconds": duration,
                    "Requests a second": len(responses) / duration,
                    "Mean, ms": ms.mean(),
                    "p99, ms": np.percentile(ms, 99),
                    "Shed (503)": sum(status == 503 for _, status, _ in responses),
                    "Other errors": sum(status not in (200, 503) for _, status, _ in responses),
                    "Lost writes": acknowledged - (count_recorded_plays(client) - plays),
                    "Reindex went live": "yes" if swapped else "later",
                }
                if write_response.ok:
                    wait_until(lambda old=generation: client.get_snapshot().manifest.name != old)
                if ms.mean() > 500:
                    return
