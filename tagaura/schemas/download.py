"""The request, plan and summary of `download open`. The stages themselves are in the indexer."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

StageName = Literal["listenbrainz", "musicbrainz", "albums", "wikidata", "wikipedia"]
#: In the order in which they run.
STAGE_NAMES: tuple[StageName, ...] = get_args(StageName)
DEFAULT_MIN_LISTENERS, MAX_MIN_LISTENERS = 5, 1_000_000


class DownloadRequest(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which stages run and which artists are kept. The same request again resumes or refreshes."""

    stages: Annotated[list[StageName], Meta(max_length=len(STAGE_NAMES))] = []  # all, if empty
    min_listeners: Annotated[int, Meta(ge=1, le=MAX_MIN_LISTENERS)] = DEFAULT_MIN_LISTENERS
    force: bool = False  # import data that is unchanged, or far smaller than the stored copy
    dry_run: bool = False  # only compute the plan
    reindex: bool = True

    def get_stage_names(self) -> list[StageName]:
        return [name for name in STAGE_NAMES if name in self.stages or not self.stages]


class StagePlan(Struct, frozen=True):
    stage: StageName
    host: str
    dump: str | None  # the newest complete dump's YYYYMMDD-HHMMSS
    bytes: int  # an estimate of what remains to be downloaded
    licence: str
    is_due: bool
    problem: str | None  # why the stage cannot run


class DownloadPlan(Struct, frozen=True):
    """`required_bytes` estimates the peak of additional disk space."""

    stages: list[StagePlan]
    download_bytes: int
    required_bytes: int
    free_bytes: int
    notes: list[str]

    def format_summary(self) -> str:
        return (
            f"About {format_bytes(self.download_bytes)} to download. It needs about "
            f"{format_bytes(self.required_bytes)} of disk space, and "
            f"{format_bytes(self.free_bytes)} is free."
        )


class StageResult(Struct, frozen=True):
    """Exactly one of `summary` and `problem` is set."""

    stage: StageName
    summary: str | None
    problem: str | None


class DownloadSummary(Struct, frozen=True):
    plan: DownloadPlan
    stages: list[StageResult]  # empty for a dry run
    artists: int | None  # in the index, if the download has built one

    def format_summary(self) -> str:
        if not self.stages:
            return self.plan.format_summary()
        finished_count = sum(not result.problem for result in self.stages)
        index_text = f" The index has {self.artists:,} artists." if self.artists else ""
        return f"Finished {finished_count} of {len(self.stages)} stages.{index_text}"

    def format_error(self) -> str | None:
        """Return one line about the stages that failed or cannot run, or None if there is none."""
        outcomes: list[StageResult] | list[StagePlan] = self.stages or self.plan.stages
        problems = [f"{entry.stage}: {entry.problem}." for entry in outcomes if entry.problem]
        if not problems:
            return None
        return " ".join(["The download is unfinished; run it again to resume.", *problems])


def format_bytes(byte_count: float) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.1f} MB"
