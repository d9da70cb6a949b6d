"""The indexer's command table, which the `tagaura.commands` entry point exposes."""

COMMANDS = {
    "import": f"{__package__}.cli.import_files:import_files",
    "download": f"{__package__}.cli.download:download",
    "reindex": f"{__package__}.cli.reindex:reindex",
    "merge": f"{__package__}.cli.edit_artists:merge",
    "block-tag": f"{__package__}.cli.edit_artists:block_tag",
    "crawl": f"{__package__}.cli.crawl:crawl",
    "jobs": f"{__package__}.cli.jobs:jobs",
    "check": f"{__package__}.cli.check:check",
    "export": f"{__package__}.cli.export:export",
    "solr": f"{__package__}.cli.solr:solr",
    "library": f"{__package__}.cli.library:library",
}
