"""Settings of the index builder and the job runner."""

from pydantic import Field

from .section import SettingsSection


class IndexSettings(SettingsSection):
    """The resources that a reindex uses."""

    index_workers: int = Field(
        default=0,
        ge=0,
        le=256,
        description=("Processes that analyse artists during a reindex. 0 means one for each core."),
    )


class JobSettings(SettingsSection):
    """When background jobs start, and how long they are listed."""

    auto_reindex: bool = Field(
        default=True,
        description="While `tagaura serve` runs, index changed artists without being asked.",
    )
    solr_batch_seconds: float = Field(
        default=30.0,
        ge=0,
        le=86_400,
        description=(
            "With Solr, collect changes for this many seconds before an automatic reindex."
        ),
    )
    job_history: int = Field(
        default=100,
        ge=1,
        le=100_000,
        description="How many finished jobs of each kind the history keeps.",
    )
