import pytest

from tagaura.core.data_directory import DataDirectory
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError


def test_load_with_variable_and_file_prefers_variable_then_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("port = 1\nworkers = 3\n")
    monkeypatch.setenv("TAGAURA_PORT", "2")
    settings = Settings.load(tmp_path)
    assert (settings.port, settings.workers, settings.host) == (2, 3, "127.0.0.1")


def test_load_with_mistyped_name_suggests_nearest_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGAURA_WROKERS", "2")
    with pytest.raises(InvalidError, match="Did you mean 'workers'"):
        Settings.load(tmp_path)


@pytest.mark.parametrize("value", ['"many"', "0", "70000"])
def test_load_with_invalid_value_names_setting_and_file(tmp_path, value):
    (tmp_path / "settings.toml").write_text(f"port = {value}\n")
    with pytest.raises(InvalidError, match=r"'port' in .*settings\.toml"):
        Settings.load(tmp_path)


def test_settings_with_secrets_omit_them_from_repr_and_errors(tmp_path):
    settings = Settings.load(tmp_path).with_values(solr_password="s3cret")
    with pytest.raises(InvalidError, match="subsonic_url") as error:
        settings.with_values(subsonic_url="ftp://user:s3cret@host")
    assert "s3cret" not in f"{settings} {settings!r} {error.value}"


def test_to_environment_round_trips_overrides(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("port = 1\n")
    expected = Settings.load(tmp_path).with_values(
        port=Settings.load(tmp_path / "other").port,
        log_requests=True,
        cors_origins=["https://a.example", "https://b.example"],
        field_weights={"tags": 1, "bio": 0.5},
    )
    for name, value in expected.to_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.load() == expected


def test_data_directory_find_prefers_argument_then_variable_then_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert DataDirectory.find().root.name == "tagaura"
    (tmp_path / "index_data").mkdir()
    assert DataDirectory.find().root == tmp_path / "index_data"
    monkeypatch.setenv("TAGAURA_DATA", "variable")
    assert DataDirectory.find().root == tmp_path / "variable"
    assert DataDirectory.find("argument").root == tmp_path / "argument"
