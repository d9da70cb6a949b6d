"""Credentials and TLS, against a Solr node that requires both."""

import json
import logging
import os
import subprocess
import tempfile
import traceback
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pytest

from harness.factories import find_free_port, run_tagaura, store_artists
from tagaura.client import Tagaura
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, UnavailableError
from tagaura.indexer.pipeline.reindex import reindex
from tagaura.indexer.solr.local_cluster import LocalCluster
from tests.backends.solr.fixtures import make_solr_settings

PASSWORD = "open-sesame-7"


@pytest.fixture(scope="module")
def secure_settings(solr_script, tmp_path_factory):
    """Settings for a one-node cluster with TLS and basic authentication."""
    with tempfile.TemporaryDirectory() as name:
        (keys := Path(name)).chmod(0o755)  # Solr may run as another user
        store_file, authority = keys / "solr.p12", keys / "solr.pem"
        keytool = solr_script.with_name("keytool")
        for arguments in (
            ["-genkeypair", "-keyalg", "EC", "-dname", "CN=solr", "-ext", "SAN=IP:127.0.0.1"],
            ["-exportcert", "-rfc", "-file", authority],
        ):
            store_options = ["-keystore", store_file, "-storepass", "secret", "-alias", "solr"]
            command = [keytool if keytool.exists() else "keytool", *arguments, *store_options]
            subprocess.run(command, check=True, capture_output=True)
        store_file.chmod(0o644)
        variables = {
            f"SOLR_SSL_{kind}_STORE{part}": value
            for kind in ("KEY", "TRUST")
            for part, value in (("", str(store_file)), ("_PASSWORD", "secret"))
        }
        directory = tmp_path_factory.mktemp("secured")
        credentials = {
            "solr_ca_file": str(authority),
            "solr_user": "ada",
            "solr_password": PASSWORD,
        }
        cluster = LocalCluster.start(
            Settings.load(directory).with_values(**credentials),
            solr_script,
            nodes=1,
            variables=variables,
            prepare=lambda cluster: enable_security(cluster, directory),
        )
        try:
            yield make_solr_settings(
                cluster, directory, solr_shards=2, solr_replicas=1, **credentials
            )
        finally:
            cluster.stop()


def enable_security(cluster, directory):
    """Enable TLS between nodes and basic authentication. `ada` is an admin; `bob` may only read."""
    digest = sha256(sha256(b"salt" + PASSWORD.encode()).digest()).digest()
    salted = f"{b64encode(digest).decode()} {b64encode(b'salt').decode()}"
    security = {
        "authentication": {
            "class": "solr.BasicAuthPlugin",
            "blockUnknown": True,
            "credentials": {"ada": salted, "bob": salted},
        },
        "authorization": {
            "class": "solr.RuleBasedAuthorizationPlugin",
            "user-role": {"ada": ["admin", "reader"], "bob": "reader"},
            "permissions": [{"name": "read", "role": "reader"}, {"name": "all", "role": "admin"}],
        },
    }
    search_path = f"{Path(cluster.solr).parent}:{os.environ['PATH']}"
    for name, content in (
        ("security.json", security),
        ("clusterprops.json", {"urlScheme": "https"}),
    ):
        (directory / name).write_text(json.dumps(content))
        command = [cluster.solr, "zk", "cp", directory / name, f"zk:/{name}"]
        command += ["-z", f"127.0.0.1:{cluster.zookeeper_port}"]
        result = subprocess.run(
            command, env=os.environ | {"PATH": search_path}, capture_output=True
        )
        assert result.returncode == 0, result


def test_requests_with_credentials_succeed_and_never_log_password(secure_settings, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    store_artists(
        secure_settings.data_directory.root,
        [{"name": name, "tags": {"folk": 1}} for name in ("Ash", "Birch")],
    )
    store_artists(secure_settings.data_directory.root, [{"name": "Cedar", "tags": {"jazz": 1}}])
    reindex(secure_settings)
    (url,) = secure_settings.solr_urls
    in_url = {"solr_urls": url.replace("//", f"//ada:{PASSWORD}@"), "solr_user": ""}
    for settings in (
        secure_settings.with_values(solr_user="bob"),
        secure_settings.with_values(**in_url),
    ):
        assert [result.name for result in Tagaura(settings).similar("Ash").results] == ["Birch"]
    for overrides, cause in (
        ({"solr_user": "eve"}, "check `solr_user` and `solr_password`"),
        ({**in_url, "solr_ca_file": ""}, "certificate verify failed"),
        ({"solr_urls": url.replace("127.0.0.1", "localhost")}, "TLS failed"),
    ):
        with pytest.raises(UnavailableError, match=cause) as raised:
            Tagaura(secure_settings.with_values(**overrides)).similar("Ash")
        assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert "/select" in caplog.text and PASSWORD not in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "ada:{}@127.0.0.1:1",
        "ftp://ada:{}@127.0.0.1",
        "http://ada:{}@127.0.0.1:port",
        "http://127.0.0.1:1/{}@127.0.0.1",
        "http://127.0.0.1:1#{}@127.0.0.1",
    ],
)
def test_invalid_solr_url_raises_without_showing_password(url, tmp_path):
    with pytest.raises(InvalidError, match="solr_urls") as raised:
        Tagaura(Settings.load(tmp_path).with_values(solr_urls=url.format(PASSWORD)))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_command_with_unreachable_solr_does_not_print_password(tmp_path):
    address = f"127.0.0.1:{find_free_port()}"
    result = run_tagaura(
        tmp_path, "similar", "Ash", TAGAURA_SOLR_URLS=f"http://ada:{PASSWORD}@{address}"
    )
    assert result.returncode == 1
    assert (
        result.stderr == f"tagaura: Solr cannot answer (http://{address}/solr: cannot connect).\n"
    )
