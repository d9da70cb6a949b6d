"""The preflight: which stages are due, what they download, and whether the disk has room."""

from __future__ import annotations

import shutil
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from tagaura.catalogue.dump_imports import read_dump_import
from tagaura.errors import UnavailableError
from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, StoppedError
from tagaura.schemas.download import DownloadPlan, StageName, StagePlan, format_bytes

from .context import StageContext
from .dump_stages import DUMP_STAGES, get_partial_path, is_up_to_date
from .mirror import Mirror, RemoteDump

_MUSICBRAINZ_LICENCE = "CC0; tags CC BY-NC-SA 3.0 (non-commercial)"
_EARLY_INDEX_NOTE = (
    "The catalogue serves as soon as the dumps are indexed, and improves after that."
)
_NO_CONTACT_NOTE = (
    "Without a contact, Wikipedia allows 10 requests a minute, and its stage takes five hours or "
    "more. With your e-mail address or URL in --contact or the contact setting, it allows 200."
)
#: A refresh adds this share of a first import's growth, as new copies of the changed artists.
_REFRESH_GROWTH_SHARE = 0.25
#: The share of the growth that is in the generation, of which a reindex holds two.
_GENERATION_GROWTH_SHARE = 0.25


class _StageSource(NamedTuple):
    url_setting: str
    licence: str
    typical_bytes: int  # used if the server declares no size
    growth_ratio: float  # the data directory's growth in a first import, for each downloaded byte


STAGE_SOURCES: dict[StageName, _StageSource] = {
    "listenbrainz": _StageSource("metabrainz_dumps_url", "CC0", 750_000_000, 0.5),
    "musicbrainz": _StageSource("metabrainz_dumps_url", _MUSICBRAINZ_LICENCE, 1_700_000_000, 1.3),
    "albums": _StageSource("metabrainz_dumps_url", _MUSICBRAINZ_LICENCE, 1_200_000_000, 0.7),
    "wikidata": _StageSource("wikidata_query_url", "CC0", 200_000_000, 2.5),
    "wikipedia": _StageSource("wikipedia_url", "CC BY-SA 4.0", 300_000_000, 10),
}


class Preflight(NamedTuple):
    plan: DownloadPlan
    dumps_by_stage: dict[StageName, list[RemoteDump]]


def run_preflight(context: StageContext, client: HttpClient) -> Preflight:
    """Plan the requested stages. Only the dump server is contacted, and nothing is stored."""
    settings = context.settings
    mirror = Mirror(client, settings.metabrainz_dumps_url)
    stage_plans: list[StagePlan] = []
    dumps_by_stage: dict[StageName, list[RemoteDump]] = {}
    growth_bytes = max_archive_bytes = 0.0
    for name in context.request.get_stage_names():
        context.report_progress("Looking for the newest dumps", 0, None)
        source, stamp, problem, is_due = STAGE_SOURCES[name], None, None, True
        byte_count = remaining_bytes = source.typical_bytes
        if stage := DUMP_STAGES.get(name):
            try:
                dump, *_ = dumps_by_stage[name] = stage.list_dumps(mirror)
            except StoppedError:
                raise
            except FetchError as error:
                problem, is_due = f"{error}; check the setting {source.url_setting}", False
            else:
                # A stage that runs may change the artists that the later ones select.
                is_due = any(plan.is_due for plan in stage_plans)
                is_due, stamp = is_due or not is_up_to_date(context, stage, dump), dump.stamp
                if dump.size is not None:
                    byte_count = stage.estimate_download_bytes(dump.size)
                path = get_partial_path(context, stage, dump.stamp)
                remaining_bytes = max(byte_count - (path.stat().st_size if path.exists() else 0), 0)
                max_archive_bytes = max(max_archive_bytes, remaining_bytes * is_due)
        is_refresh = read_dump_import(context.catalogue.db, name).size > 0
        ratio = source.growth_ratio * (_REFRESH_GROWTH_SHARE if is_refresh else 1)
        growth_bytes += ratio * byte_count * is_due
        host = urlsplit(getattr(settings, source.url_setting)).hostname or ""
        stage_plans.append(
            StagePlan(name, host, stamp, remaining_bytes * is_due, source.licence, is_due, problem)
        )
    needs_contact = "wikipedia" in context.request.get_stage_names() and not settings.contact
    notes = [_NO_CONTACT_NOTE] if needs_contact else []
    if {entry.stage in DUMP_STAGES for entry in stage_plans if entry.is_due} == {True, False}:
        notes.insert(0, _EARLY_INDEX_NOTE)
    plan = DownloadPlan(
        stages=stage_plans,
        download_bytes=sum(stage_plan.bytes for stage_plan in stage_plans),
        required_bytes=_estimate_peak_bytes(context, growth_bytes, max_archive_bytes),
        free_bytes=shutil.disk_usage(settings.data_directory.root).free,
        notes=notes,
    )
    return Preflight(plan, dumps_by_stage)


def _estimate_peak_bytes(context: StageContext, growth_bytes: float, archive_bytes: float) -> int:
    """Return `growth_bytes` plus the larger temporary file: an archive, or a second generation."""
    path = context.settings.data_directory.get_live_generation_path() if growth_bytes else None
    generation_bytes = _GENERATION_GROWTH_SHARE * growth_bytes
    with suppress(FileNotFoundError):  # a reindex has just replaced it
        generation_bytes += sum(file.stat().st_size for file in path.iterdir()) if path else 0
    return round(growth_bytes + max(archive_bytes, generation_bytes))


def require_disk_space(context: StageContext, plan: DownloadPlan) -> None:
    """Raise `UnavailableError` if the plan needs more disk space than is free."""
    if plan.required_bytes > plan.free_bytes:
        raise UnavailableError(
            f"The download needs about {format_bytes(plan.required_bytes)} of disk space, but "
            f"{context.settings.data_directory.root} has {format_bytes(plan.free_bytes)} free. "
            "Free some space, or choose another data directory with --data."
        )
