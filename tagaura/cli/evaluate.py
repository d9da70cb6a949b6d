"""`tagaura evaluate` and `tagaura fit`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import pass_client
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table, show_progress

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.engine.snapshot import IndexSnapshot
    from tagaura.evaluation.judgements import Judgements

_TABLE_PATH = click.Path(exists=True, dir_okay=False, path_type=Path)
_encoding_option = click.option("--encoding", help="The files' encoding, if not UTF-8.")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


@click.command()
@click.argument("judgements", nargs=-1, type=_TABLE_PATH)
@click.option("--ratings", type=_TABLE_PATH, help="Score a survey: system, seed, artist, rating.")
@click.option("--steering", is_flag=True, help="Also measure steering by tags.")
@click.option("--listeners", is_flag=True, help="Measure `recommend` on hidden listens.")
@click.option("--splits", type=click.IntRange(1, 20), default=3, help="Times to hide listens.")
@click.option("-k", "--cutoff", "k", type=click.IntRange(1, 1_000), default=10, show_default=True)
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw a chart here.")
@_encoding_option
@_json_option
@pass_client
def evaluate(
    tagaura: Tagaura,
    judgements: tuple[Path, ...],
    ratings: Path | None,
    steering: bool,
    listeners: bool,
    splits: int,
    k: int,
    plot: Path | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Measure similar artists against JUDGEMENTS: tables with the columns seed and similar.

    With no file, measure how well `recommend` finds artists hidden from the stored listeners.
    """
    from msgspec.structs import replace

    from tagaura.evaluation import report, similar, survey
    from tagaura.evaluation.listeners import evaluate_listeners
    from tagaura.evaluation.metrics import CUTOFF
    from tagaura.evaluation.steering import evaluate_conjunction, evaluate_steering

    listeners = listeners or not (judgements or ratings)
    if steering and not judgements:
        raise click.UsageError("--steering needs a table of judgements.")
    if plot and not (judgements or listeners):
        raise click.UsageError("--plot needs judgements or --listeners.")
    if listeners and k != CUTOFF:
        raise click.UsageError(f"Listeners are always measured at {CUTOFF}; leave out --cutoff.")
    if plot:
        report.check_plot_path(plot)
    survey_scores = survey.score_survey(ratings, encoding=encoding) if ratings else []
    file_results: list[dict[str, Any]] = []
    if judgements:
        snapshot = tagaura.get_snapshot()
        file_results = [
            {
                "file": result.name,
                "skipped": result.skipped_count,
                "quality": similar.evaluate_similarity(snapshot, result, k=k),
                "conjunction": evaluate_conjunction(snapshot, result, k=k) if steering else [],
                "steering": evaluate_steering(snapshot, result, k=k) if steering else [],
            }
            for result in _read_judgement_files(snapshot, judgements, encoding)
        ]
    listener_quality = []
    if listeners:
        with show_progress() as on_progress:
            listener_quality = evaluate_listeners(
                tagaura.settings, splits=splits, report=on_progress
            )
    if plot:
        rows = [
            replace(row, method=f"{result['file']}, {row.method}") if len(file_results) > 1 else row
            for result in file_results
            for row in result["quality"]
        ]
        report.plot_quality([*rows, *listener_quality], plot, k=k)
    if as_json:
        return print_json(
            {
                "k": k,
                "judgements": file_results,
                "listeners": listener_quality,
                "survey": survey_scores,
            }
        )
    for result in file_results:
        _print_file_result(result, k, has_steering=steering)
    if listener_quality:
        print_table(*report.build_quality_table(listener_quality))
    if survey_scores:
        print_table(*report.build_survey_table(survey_scores))
    return None


@click.command()
@click.argument("judgements", nargs=-1, required=True, type=_TABLE_PATH)
@click.option("--fresh", is_flag=True, help="Start from equal weights, not the current ones.")
@click.option("--dry-run", is_flag=True, help="Show the fitted settings without saving them.")
@_encoding_option
@_json_option
@pass_client
def fit(
    tagaura: Tagaura,
    judgements: tuple[Path, ...],
    fresh: bool,
    dry_run: bool,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Fit the default model's weights to JUDGEMENTS, and save them if they hold up."""
    import tomlkit

    from tagaura.evaluation import fitting, report

    snapshot = tagaura.get_snapshot()
    result = fitting.fit_model_settings(
        snapshot,
        tagaura.settings,
        _read_judgement_files(snapshot, judgements, encoding),
        fresh=fresh,
    )
    if as_json:
        print_json(result)
    else:
        print_table(*report.build_quality_table(result.rows))
        print_stdout("\n" + tomlkit.dumps(result.settings).rstrip())
    if not result.improves:
        print_stderr(
            "On held-out seeds these are no better than the current settings, which are kept."
        )
    elif not dry_run:
        _save_model_settings(result.settings, tagaura.settings.config_path)
        print_stderr(
            f"Saved in {tagaura.settings.config_path}. A running service uses them once restarted."
        )


def _print_file_result(result: dict[str, Any], k: int, *, has_steering: bool) -> None:
    """Print the tables of one file of judgements, at the cutoff `k`."""
    from tagaura.evaluation import report

    print_stdout(result["file"])
    print_table(*report.build_quality_table(result["quality"], k=k))
    if result["conjunction"]:
        print_table(*report.build_quality_table(result["conjunction"], k=k))
    elif has_steering:
        print_stderr("No seed has a common tag that it lacks and enough neighbours have.")
    if result["steering"]:
        print_table(*report.build_steering_table(result["steering"], k=k))


def _read_judgement_files(
    snapshot: IndexSnapshot, paths: tuple[Path, ...], encoding: str | None
) -> list[Judgements]:
    """Read each file, and print the index's notes and the skipped pair counts to stderr."""
    from tagaura.evaluation.judgements import read_judgements

    judgement_sets = [read_judgements(snapshot.index, path, encoding=encoding) for path in paths]
    for text in snapshot.notes:
        print_stderr(text)
    for judgements in judgement_sets:
        if judgements.skipped_count:
            print_stderr(
                f"{judgements.name}: skipped {judgements.skipped_count:,} pairs "
                "with artists not in the catalogue."
            )
    return judgement_sets


def _save_model_settings(values: dict[str, Any], config_path: Path) -> None:
    """Write `values` to the TOML file `config_path`, keeping its other settings and comments."""
    import tomlkit

    from tagaura.core.data_directory import write_atomically

    document = tomlkit.parse(config_path.read_text("utf-8-sig") if config_path.exists() else "")
    weights = tomlkit.inline_table()
    weights.update(values["field_weights"])
    document.update(values | {"field_weights": weights})
    write_atomically(config_path.resolve(), tomlkit.dumps(document).encode())
