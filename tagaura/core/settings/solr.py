"""Settings of the Solr back end."""

from typing import Annotated

from pydantic import Field

from .section import SettingsSection

SolrAlias = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$")]


class SolrSettings(SettingsSection):
    """The nodes, credentials and collection shape of a SolrCloud cluster."""

    solr_urls: list[str] = Field(
        default=[],
        description=(
            'SolrCloud nodes, such as "http://solr1:8983". If any are given, Solr answers queries.'
        ),
    )
    solr_alias: SolrAlias = Field(
        default="tagaura",
        description=(
            "The Solr alias that names the live collection. Catalogues that share a "
            "cluster each need one."
        ),
    )
    solr_shards: int = Field(
        default=4, ge=1, le=1024, description="The shards of each collection that is published."
    )
    solr_replicas: int = Field(
        default=2,
        ge=1,
        le=16,
        description="The copies of each shard, at most one on each Solr node.",
    )
    solr_user: str = Field(default="", description="The user name for Solr's basic authentication.")
    solr_password: str = Field(
        default="", description="The password for Solr's basic authentication."
    )
    solr_ca_file: str = Field(
        default="",
        description=(
            "A PEM file of the authorities that sign Solr's certificates. If empty, the"
            " system's are trusted."
        ),
    )
    solr_timeout: float = Field(
        default=10.0,
        gt=0,
        le=3_600,
        description=(
            "Seconds to wait for one Solr node's answer to a query, before asking another."
        ),
    )
    solr_cache_mb: int = Field(
        default=64,
        ge=0,
        description=(
            "Megabytes of artists and terms that each process keeps of what it has read from Solr."
        ),
    )
    catalogue_url: str = Field(
        default="",
        description=(
            "The catalogue node's address, which other nodes give to writers. If empty,"
            " its host name."
        ),
    )
