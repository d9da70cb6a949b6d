"""What `tagaura import` prints."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tagaura.cli.listener_names import format_matched_share
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.schemas.histories import NameReview

    from ..importers import ImportResult
    from ..importers.preview import ImportPreview

_MAX_PRINTED_NAMES = 15


def print_import_result(result: ImportResult, listener: str | None) -> None:
    """Print the formats, the stored counts and the omissions of one imported path."""
    owner_suffix = f" for {result.listener}" if result.listener else ""
    change_suffix = "; nothing changed" if result.rows.read and not result.changed else ""
    change_suffix = (
        f"; new artists: {result.new_artists:,}" if result.new_artists else change_suffix
    )
    print_stdout(f"Read {result.file} as {' and '.join(result.formats)}{owner_suffix}.")
    _print_columns_and_rows(result)
    print_stdout(f"  Stored {_format_counts(result.stored) or 'nothing'}{change_suffix}.")
    if result.shared_listeners:
        print_stdout(
            f"  Shared listeners, who shape everyone's results: {result.shared_listeners:,}."
        )
    if result.private_listeners:
        print_stdout(
            "  Private listeners, who change only their own results: "
            f"{result.private_listeners:,}. To share them, import the file with --shared, or run "
            "`tagaura listener share NAME`."
        )
    if listener and result.stored and not result.listener:
        print_stdout("  It is not one listener's history, so --listener does not apply to it.")
    if result.ignored:
        print_stdout(
            f"  Passed over: {_format_names([name.rpartition('/')[2] for name in result.ignored])}"
        )
    _print_skipped_and_rejected(result)
    if result.set_aside_file:
        print_stderr(f"  They are kept in {result.set_aside_file}")


def print_preview(preview: ImportPreview) -> None:
    """Print a history's artists, and how its rows were read."""
    print_table(
        ["Plays", "Artist"], [(f"{artist.plays:,.0f}", artist.name) for artist in preview.artists]
    )
    _print_columns_and_rows(preview)
    _print_skipped_and_rejected(preview)


def print_json_report(
    results: list[ImportResult], review: NameReview | None, dump_summaries: dict[str, str]
) -> None:
    """Print every file's result, and every unmatched and doubtful name."""
    print_json(
        {
            "files": results,
            "dumps": dump_summaries,
            "plays": review.plays if review else 0,
            "matched_plays": review.matched_plays if review else 0,
            "unmatched": review.unmatched if review else [],
            "doubtful": review.doubtful if review else [],
        }
    )


def print_name_review(review: NameReview, listener: str | None) -> None:
    """Print the share of plays matched, and the most played doubtful and unmatched names."""
    if review.plays:
        print_stdout(format_matched_share(review))
    if listener and (review.doubtful or any(name.suggestions for name in review.unmatched)):
        command = f"tagaura listener names {shlex.quote(listener)}"
        print_stdout(f"To confirm, correct or ignore the names below, see `{command}`.")
    if listener and review.unmatched:
        print_stdout(
            "To add the artists that the catalogue lacks, run `tagaura download open`, and then "
            f"`tagaura crawl --listener {shlex.quote(listener)} --missing` for the rest."
        )
    for title, names in (
        ("Doubtful names, which several artists could have", review.doubtful),
        ("Unmatched names, kept until their artists arrive in the catalogue", review.unmatched),
    ):
        if names:
            print_stdout(
                f"{title} ({len(names):,}): {_format_names([name.name for name in names])}"
            )


def _print_columns_and_rows(result: ImportResult | ImportPreview) -> None:
    if result.columns:
        columns = "; ".join(f"{header!r} as {role}" for role, header in result.columns.items())
        print_stdout(f"  Columns used: {columns}.")
    rows = result.rows
    print_stdout(
        f"  Rows: {rows.read:,} read = {rows.kept:,} kept + {rows.duplicate:,} duplicate + "
        f"{rows.skipped:,} skipped + {rows.rejected:,} rejected."
    )


def _print_skipped_and_rejected(result: ImportResult | ImportPreview) -> None:
    """Print skipped counts on stdout, and rejected rows on stderr."""
    if result.skipped:
        print_stdout(f"  Left out {_format_counts(result.skipped)}.")
    if result.set_aside:
        truncation_note = (
            f" (the first {len(result.problems)})"
            if result.set_aside > len(result.problems)
            else ""
        )
        print_stderr(f"  Rows set aside: {result.set_aside:,}{truncation_note}")
    for problem in result.problems:
        print_stderr(f"    {problem.file}, line {problem.line}: {problem.cause}")


def _format_counts(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{kind}: {count:,}" for kind, count in counts.items())


def _format_names(names: list[str]) -> str:
    """Join the first `_MAX_PRINTED_NAMES` names, and count the remainder."""
    suffix = (
        f"; and {len(names) - _MAX_PRINTED_NAMES:,} more" if len(names) > _MAX_PRINTED_NAMES else ""
    )
    return "; ".join(names[:_MAX_PRINTED_NAMES]) + suffix
