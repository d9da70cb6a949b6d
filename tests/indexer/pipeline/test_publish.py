import errno
import os
import shutil

import tagaura
from harness.factories import build_catalogue


def test_publish_without_hard_links_copies_record_files(tmp_path, monkeypatch):
    def reject_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")  # as on exFAT

    monkeypatch.setattr(os, "link", reject_link)
    build_catalogue(tmp_path, [{"name": "Ann", "tags": {"folk": 2}, "bio": "Plays the fiddle."}])
    client = build_catalogue(tmp_path, [{"name": "Bo", "tags": {"folk": 1}}])
    assert [result.name for result in client.similar("Ann").results] == ["Bo"]

    shutil.rmtree(tmp_path / "whoosh")
    assert tagaura.open(tmp_path).artist("Ann").bio == "Plays the fiddle."
