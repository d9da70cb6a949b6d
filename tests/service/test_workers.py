import requests

from harness.factories import run_server


def test_recommend_with_threaded_blas_configured_does_not_corrupt_memory(
    real_data_client, monkeypatch
):
    """A threaded solver would overflow its stack, which Python's debug allocator notices."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("PYTHONMALLOC", "debug")
    artist_ids = [artist.id for artist in real_data_client.artists(limit=300).results]
    with run_server(real_data_client.settings.data_directory.root, auto_reindex=False) as url:
        for offset in range(0, 150, 3):
            profile = {"artists": artist_ids[offset : offset + 150]}
            assert requests.post(f"{url}/api/v1/recommend", json=profile).json()["results"]
            assert requests.get(f"{url}/api/v1/similar", {"artist": artist_ids[offset]}).json()[
                "results"
            ]
