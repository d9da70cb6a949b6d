from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_solr_urls_setting_is_read_only_by_node_role():
    paths = [
        path for name in ("tagaura", "indexer", "service") for path in (ROOT / name).rglob("*.py")
    ]
    readers = [path.name for path in paths if ".solr_urls" in path.read_text(encoding="utf-8")]
    assert readers == ["node_role.py"]
