"""A full disk, simulated with RLIMIT_FSIZE, which needs no privilege."""

import pytest

from tests.faults.fault_injection import CommandProcess, run_successfully


@pytest.mark.parametrize(
    ("name", "kilobytes"),
    [
        ("import", 0),
        ("import", 40),
        ("import", 300),
        ("import plays", 100),
        ("crawl", 100),
        ("crawl", 150),
        ("reindex", 34),
        ("full reindex", 34),
        ("migration", 34),
        ("restore", 100),
        ("download listenbrainz", 0),
        ("download musicbrainz", 100),
        ("refresh musicbrainz", 100),
        ("refresh albums", 60),
        ("refresh wikidata", 60),
        ("refresh wikipedia", 60),
        ("history import", 60),
        ("history upload", 34),
        ("connection", 0),
        ("scrobbles", 34),
        ("forwarding", 0),
        ("play counts", 0),
        ("weekly list", 0),
        ("accepted invitation", 0),
        ("listener deletion", 34),
        ("saved settings", 0),
        ("subsonic playlist", 0),
    ],
)
def test_writer_on_full_disk_reports_one_line_and_loses_nothing(get_reference, name, kilobytes):
    reference = get_reference(name)

    outcome = reference.run_with_fault(settings := reference.reset(), file_limit=kilobytes << 10)

    assert outcome.code == 1, outcome.stderr
    assert outcome.stderr.count("\n") == 1, outcome.stderr
    assert "disk full" in outcome.stderr or "too large" in outcome.stderr
    reference.assert_recovers(settings)


def test_export_on_full_disk_keeps_previous_file(copy_base_directory, get_reference, tmp_path):
    settings, target = copy_base_directory(), tmp_path / "backup.jsonl"
    run_successfully(settings, "export", target)
    previous_export = target.read_bytes()
    run_successfully(settings, *get_reference("import alone").arguments)

    outcome = CommandProcess(settings, "export", target, file_limit=40 << 10).wait_for_result()

    assert "too large" in outcome.stderr
    assert ([*tmp_path.iterdir()], target.read_bytes()) == ([target], previous_export)
