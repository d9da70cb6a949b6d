"""The typed keywords agree with the request models, and with what a type checker accepts."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import pytest

from tagaura.interface import TagauraInterface
from tagaura.listeners.api import ListenerApi
from tagaura.listeners.saved_clouds import SavedCloudApi
from tagaura.playlists.api import PlaylistApi
from tagaura.remote.listeners import RemoteListenerApi, RemoteSavedCloudApi
from tagaura.schemas import batches, keywords, listeners, playlists, recommendations, requests

REQUEST_MODELS = {
    TagauraInterface.similar: requests.SimilarRequest,
    TagauraInterface.similar_batch: batches.SimilarBatchRequest,
    TagauraInterface.steer: requests.SteerRequest,
    TagauraInterface.recommend: recommendations.RecommendRequest,
    TagauraInterface.why_not: requests.WhyNotRequest,
    TagauraInterface.compare: requests.CompareRequest,
    TagauraInterface.search: requests.SearchRequest,
    TagauraInterface.artist: requests.ArtistRequest,
    TagauraInterface.artists: requests.ArtistListRequest,
    TagauraInterface.tag: requests.TagRequest,
    TagauraInterface.tags: requests.TagListRequest,
    PlaylistApi.save: playlists.PlaylistRequest,
    ListenerApi.all: listeners.ListenerListRequest,
    ListenerApi.add: listeners.AddListenerRequest,
    ListenerApi.block: listeners.BlocklistRequest,
    ListenerApi.cloud: listeners.TasteCloudRequest,
    ListenerApi.similar: listeners.NeighboursRequest,
    ListenerApi.clusters: listeners.ClustersRequest,
}
ITEM_MODELS = {
    keywords.WeightedArtistDict: requests.WeightedArtist,
    keywords.WeightedTagDict: requests.WeightedTag,
    keywords.ContextEditDict: recommendations.ContextEdit,
    keywords.EventDict: listeners.Event,
}
#: Each line that mypy must reject ends with the code of its error.
PROGRAM = """
import tagaura

music = tagaura.open("http://127.0.0.1:8420", token="secret")
ranking = music.similar("Low", limit=3, popularity="hipster", must=["slowcore"], where="a")
music.steer(["Low", {"artist": "Codeine", "weight": 2}], [{"tag": "folk"}], reasons="all")
music.recommend("ann", sources={"friends": 0}, fields={"tags": 1})
music.listeners.record("ann", [{"artist": "Low", "kind": "like"}])
music.similar("Low", limt=3)  # call-arg
music.similar("Low", limit="3")  # arg-type
music.similar("Low", popularity="obscure")  # arg-type
music.listeners.similar("ann", by="albums")  # arg-type
ranking.results[0].title  # attr-defined
"""


def get_parameter_types(method):
    hints = get_type_hints(method)
    del hints["return"]
    if options := hints.pop("options", None):
        hints |= get_type_hints(*get_args(options))
    return hints


def describe_type(hint):
    """Return the literal values that `hint` allows, including None."""
    if get_origin(hint) in (Union, UnionType):
        return set().union(*map(describe_type, get_args(hint)))
    if get_origin(hint) is Literal:
        return set(get_args(hint))
    return {None} if hint is NoneType else set()


def assert_types_match_model(types, model):
    assert types.keys() == model.model_fields.keys()
    for name in types.keys() - {"b"}:  # `b` follows the optional `a`, so it has a default too
        assert describe_type(types[name]) == describe_type(model.model_fields[name].annotation), (
            name
        )


@pytest.mark.parametrize("method", REQUEST_MODELS, ids=lambda method: method.__qualname__)
def test_method_keywords_match_request_model(method):
    assert_types_match_model(get_parameter_types(method), REQUEST_MODELS[method])


@pytest.mark.parametrize("item_type", ITEM_MODELS)
def test_item_keys_match_request_model(item_type):
    assert_types_match_model(get_type_hints(item_type), ITEM_MODELS[item_type])


@pytest.mark.parametrize(
    ("local", "remote"), [(ListenerApi, RemoteListenerApi), (SavedCloudApi, RemoteSavedCloudApi)]
)
def test_remote_class_has_local_signatures(local, remote):
    def describe_methods(api_class):
        methods = inspect.getmembers(api_class, inspect.isfunction)
        return {
            name: (get_type_hints(method), method.__defaults__, method.__kwdefaults__)
            for name, method in methods
            if not name.startswith("_")
        }

    assert describe_methods(remote) == describe_methods(local)


def test_mypy_rejects_exactly_the_wrong_keywords(tmp_path):
    pytest.importorskip("mypy")
    (path := tmp_path / "program.py").write_text(PROGRAM)
    root = Path(__file__).parents[2]  # for the project's configuration and mypy's cache
    command = [sys.executable, "-m", "mypy", path]
    report = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    errors = set(re.findall(r"program\.py:(\d+): error: .*\[(.*)\]$", report, re.MULTILINE))
    lines = enumerate(PROGRAM.split("\n"), 1)
    assert errors == {(str(number), line.split("# ")[1]) for number, line in lines if "#" in line}
