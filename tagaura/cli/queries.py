"""`tagaura similar`, `steer`, `compare` and `why-not`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import pass_client
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table
from tagaura.cli.query_options import ranking_options, scoring_options, steering_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.recommendations import Recommendations
    from tagaura.schemas.responses import Ranking, Reason, Seed


@click.command()
@click.argument("artist", required=False)
@click.option("--all", "everyone", is_flag=True, help="Write every artist's list, as JSON lines.")
@click.option("--output", "-o", default="-", metavar="FILE", help="Where `--all` writes.")
@ranking_options
@pass_client
def similar(
    tagaura: Tagaura, artist: str | None, everyone: bool, output: str, as_json: bool, **options: Any
) -> None:
    """List the artists most like ARTIST, and why."""
    if everyone == (artist is not None):
        raise click.UsageError("Give an artist, or `--all`.")
    if artist is None:
        from tagaura.cli.neighbours import write_neighbours

        return write_neighbours(tagaura, output, to_request_options(options))
    if output != "-":
        raise click.UsageError("`--output` goes with `--all`.")
    response = tagaura.similar(artist, **to_request_options(options))
    return print_json(response) if as_json else print_ranking(response, options)


@click.command()
@click.argument("words", nargs=-1, metavar="[PHRASE]")
@steering_options
@ranking_options
@pass_client
def steer(tagaura: Tagaura, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List artists by any mix of artists and tags. `--more indie=2` gives a weight.

    PHRASE says the same in words: "like Radiohead but more jazz, not Muse, recent".
    """
    response = tagaura.steer(**to_request_options(options | {"phrase": " ".join(words) or None}))
    if response.understood and not as_json:
        print_stderr(f"Understood as: {response.understood.summary}.")
    print_json(response) if as_json else print_ranking(response, options)


@click.command("why-not")
@click.argument("target")
@steering_options
@ranking_options
@pass_client
def why_not(tagaura: Tagaura, target: str, as_json: bool, **options: Any) -> None:
    """Say where TARGET is in a steered list, or which filter removes it."""
    response = tagaura.why_not(target, **to_request_options(options))
    if as_json:
        return print_json(response)
    print_homonym_notes(response.seeds)
    print_stdout(response.detail)
    for text in tagaura.get_snapshot().notes:
        print_stderr(text)
    return _print_reasons(response.result.reasons, response.result.rest)


@click.command()
@click.argument("artists", nargs=-1, required=True, metavar="[A] B")
@steering_options
@scoring_options
@pass_client
def compare(tagaura: Tagaura, artists: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show what B shares with A, or with a steering cloud, and how they differ."""
    if len(artists) > 2:
        raise click.UsageError("Give two artists; put quotes around a name with spaces.")
    response = tagaura.compare(
        artists[0] if len(artists) == 2 else None, artists[-1], **to_request_options(options)
    )
    if as_json:
        return print_json(response)
    print_homonym_notes([*response.seeds, response.b])
    seed_name = response.seeds[0].name if len(artists) == 2 else "the cloud"
    print_stdout(
        f"{response.b.name} scores {response.score:.3f} for {seed_name}. {response.sentence}\n"
    )
    _print_reasons(response.overlap, response.rest)
    for name, cloud in ((seed_name, response.only_a), (response.b.name, response.only_b)):
        print_stdout(
            f"\nMore in {name}: {', '.join(cloud_term.term for cloud_term in cloud) or 'nothing'}"
        )
    for text in response.notes:
        print_stderr(text)
    return None


def print_ranking(response: Ranking | Recommendations, options: dict[str, Any]) -> None:
    """Print the results with their sentences, or their contributions if `--reasons` is set."""
    print_homonym_notes(response.seeds)
    rows = []
    results: Sequence[Any] = response.results  # both result types have the fields used here
    for rank, result in enumerate(results, 1 + (options.get("offset") or 0)):
        parts = [f"{reason.term} {reason.contribution:+.3f}" for reason in result.reasons]
        contributions = ", ".join([*parts, f"rest {result.rest:+.3f}"] if result.rest else parts)
        explanation = contributions if options.get("reasons") else result.sentence
        rows.append((rank, result.name, f"{result.score:.3f}", result.popularity, explanation))
    if rows:
        print_table(("#", "Artist", "Score", "Popularity", "Why"), rows)
    for text in response.notes:
        print_stderr(text)


def print_homonym_notes(seeds: Sequence[Seed]) -> None:
    """For each seed with homonyms, print which artist its name resolved to."""
    for seed in filter(lambda seed: seed.namesakes, seeds):
        others = "; ".join(
            f"{homonym.name} ({homonym.id}: "
            f"{homonym.disambiguation or ', '.join(homonym.tags) or 'no tags'})"
            for homonym in seed.namesakes
        )
        print_stderr(f"Using {seed.name} ({seed.id}). Others of that name: {others}.")


def _print_reasons(reasons: Sequence[Reason], rest: float) -> None:
    """Print each term's contribution, and the remainder `rest` of the score."""
    rows = [(reason.term, reason.field, f"{reason.contribution:+.4f}") for reason in reasons]
    if rest:
        rows.append(("everything else", "", f"{rest:+.4f}"))
    if rows:
        print_table(("Shared", "Field", "Contribution"), rows)
