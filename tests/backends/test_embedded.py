"""The embedded back end when a newly published generation cannot be opened."""

from harness.factories import build_catalogue, wait_until
from tagaura.backends import embedded
from tagaura.service.app import create_app


def test_damaged_new_generation_is_logged_reported_and_retried(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(embedded, "RETRY_SECONDS", 0)
    settings = build_catalogue(tmp_path, [{"name": "Ash", "tags": {"folk": 1}}]).settings
    http_client = create_app(settings).test_client()

    def read_gauges():
        lines = http_client.get("/metrics").text.splitlines()
        samples = dict(line.rsplit(" ", 1) for line in lines)
        return samples["tagaura_artists"], samples["tagaura_generation_stale"]

    assert read_gauges() == ("1.0", "0.0")
    build_catalogue(tmp_path, [{"name": "Birch", "tags": {"folk": 1}}])
    path = settings.data_directory.get_live_generation_path() / "arrays.pack"
    hidden_path = path.rename(tmp_path / "hidden")
    for _ in range(3):
        assert read_gauges() == ("1.0", "1.0")
    assert caplog.text.count("failed to open") == 1

    hidden_path.rename(path)
    wait_until(lambda: read_gauges() == ("2.0", "0.0"))
