import pytest

from harness.factories import build_catalogue
from tagaura.indexer.analysis import link_terms


def clear_link_caches():
    """Discard what `link_terms` has read from `links.toml`, as a new process would."""
    for function in (
        link_terms.load_noise_patterns,
        link_terms.is_noise,
        link_terms.make_article_term,
    ):
        function.cache_clear()


def test_reindex_after_links_config_change_reanalyses_unchanged_artists(tmp_path, request):
    links = [{"relation": "category", "target": "Zither players"}]
    records = [{"name": name, "links": links, "bio": name} for name in ("Ann", "Bo")]
    client = build_catalogue(tmp_path / "data", [*records, {"name": "Cy", "tags": {"folk": 1}}])
    assert client.compare("Ann", "Bo").score > 0

    (tmp_path / "links.toml").write_text("category = ['zither']\n")
    request.addfinalizer(clear_link_caches)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link_terms, "PACKAGED_CONFIG", tmp_path)
        clear_link_caches()
        client = build_catalogue(tmp_path / "data")
    assert client.compare("Ann", "Bo").score == 0
