"""`tagaura jobs`."""

from __future__ import annotations

import time
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from tagaura.cli.options import add_location_options, json_option, open_catalogue, pass_settings
from tagaura.cli.output import print_json, print_stdout, print_table, show_progress

if TYPE_CHECKING:
    from tagaura.core.settings import Settings
    from tagaura.jobs.records import Job
    from tagaura.jobs.requests import JobRequest


@click.group(invoke_without_command=True)
@json_option
@add_location_options
@click.pass_context
def jobs(context: click.Context, as_json: bool) -> None:
    """List, queue, cancel and schedule reindexes, crawls, downloads and library refreshes."""
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@jobs.command("list")
@click.option("--kind", help="Only reindex, crawl, download or library jobs.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@json_option
@pass_settings
def list_(settings: Settings, kind: str | None, limit: int, as_json: bool) -> None:
    """The queue and the history, newest first."""
    from tagaura.jobs.repository import list_jobs

    recent_jobs = list_jobs(open_catalogue(settings), kind=kind, limit=limit)
    if as_json:
        print_json({"jobs": recent_jobs})
    elif recent_jobs:
        _print_jobs(recent_jobs)
    else:
        print_stdout("No jobs yet.")


@jobs.command()
@click.argument("job")
@click.option("--wait", is_flag=True, help="Follow it to its end, and fail unless it is done.")
@json_option
@pass_settings
def show(settings: Settings, job: str, wait: bool, as_json: bool) -> None:
    """One job."""
    _show_job(settings, job, wait=wait, as_json=as_json)


@jobs.command()
@click.argument("request")
@click.option("--wait", is_flag=True, help="Follow it to its end, and fail unless it is done.")
@json_option
@pass_settings
def submit(settings: Settings, request: str, wait: bool, as_json: bool) -> None:
    """Run a job in the background. REQUEST is a kind, or the JSON body of POST /api/v1/jobs."""
    from tagaura.jobs import submission

    job = submission.submit_job(settings, _parse_job_request(request), origin="command")
    _show_job(settings, job.id, wait=wait, as_json=as_json)


@jobs.command()
@click.argument("job")
@json_option
@pass_settings
def cancel(settings: Settings, job: str, as_json: bool) -> None:
    """Drop a queued job, or stop a running one. What it has stored stays."""
    from tagaura.jobs.queue import cancel_job

    cancel_job(open_catalogue(settings), job)
    _show_job(settings, job, wait=False, as_json=as_json)


@jobs.command()
@click.argument("request", required=False)
@click.option("--every-hours", type=float, default=24, show_default=True)
@click.option("--delete", metavar="ID", help="Delete this schedule.")
@json_option
@pass_settings
def schedule(
    settings: Settings, request: str | None, every_hours: float, delete: str | None, as_json: bool
) -> None:
    """List the schedules, or have a server repeat REQUEST (as for submit)."""
    from tagaura.jobs import requests, schedules, submission

    catalogue = open_catalogue(settings)
    if request is not None:
        submission.validate_job_request(settings, job := _parse_job_request(request))
        schedules.upsert_schedule(catalogue, job, every_hours=every_hours)
    if delete is not None:
        schedules.delete_schedule(catalogue, delete)
    stored_schedules = schedules.list_schedules(catalogue)
    if as_json:
        print_json({"schedules": stored_schedules})
    elif stored_schedules:
        rows = [
            (
                entry.id,
                f"{entry.every_hours:g}",
                _format_timestamp(entry.next_run),
                requests.encode_job_request(entry.job),
            )
            for entry in stored_schedules
        ]
        print_table(["Schedule", "Hours apart", "Next", "Job"], rows)
    else:
        print_stdout("No schedules.")


@jobs.command()
@click.option("--beside", "server_pid", type=int, hidden=True)
@click.option("--since", "server_start_time", type=float, default=0, hidden=True)
@pass_settings
def run(settings: Settings, server_pid: int | None, server_start_time: float) -> None:
    """Run the queued jobs, unless a runner is going already."""
    import logging.config
    import signal

    from tagaura.core.logging import LOGGING_CONFIG

    from ..jobs.runner import run_supervised, run_until_idle

    logging.config.dictConfig({"version": 1, "disable_existing_loggers": False, **LOGGING_CONFIG})
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if server_pid is None:
        run_until_idle(settings)
    else:
        run_supervised(settings, server_pid, server_start_time)


def _parse_job_request(text: str) -> JobRequest:
    """Parse a JSON job request, or a bare job kind such as `reindex`."""
    import json

    import msgspec

    from tagaura.jobs.requests import decode_job_request

    try:
        return decode_job_request(
            text if text.lstrip().startswith("{") else json.dumps({"kind": text})
        )
    except (msgspec.DecodeError, UnicodeError) as error:
        raise click.BadParameter(str(error).replace("$.", ""), param_hint="REQUEST") from None


def _show_job(settings: Settings, job_id: int | str, *, wait: bool, as_json: bool) -> None:
    """Print a job. With `wait`, poll until it finishes, and fail unless its state is `done`."""
    from tagaura.jobs.repository import get_job

    catalogue = open_catalogue(settings)
    job = get_job(catalogue, job_id)
    with show_progress() as report:
        while wait and not job.is_finished:
            if job.progress:
                report(job.progress.stage, job.progress.done, job.progress.total)
            time.sleep(0.2)
            job = get_job(catalogue, job_id)
    if as_json:
        print_json(job)
    else:
        _print_jobs([job])
    if wait and job.state != "done":
        raise click.ClickException(job.error or f"Job {job.id} was cancelled.")


def _print_jobs(job_list: list[Job]) -> None:
    rows = [
        (
            job.id,
            job.kind,
            job.state,
            job.origin,
            _format_timestamp(job.created),
            _format_job_status(job),
        )
        for job in job_list
    ]
    print_table(["Job", "Kind", "State", "From", "Created", "Detail"], rows)


def _format_job_status(job: Job) -> str | None:
    """Return a running job's progress, or a finished job's error or summary."""
    if job.cancelling:
        return "Stopping"
    if job.progress and not job.is_finished:
        total_suffix = f" of {job.progress.total:,.0f}" if job.progress.total else ""
        seconds = job.progress.seconds_left
        time_suffix = "" if seconds is None else f", {timedelta(seconds=seconds)} left"
        return f"{job.progress.stage}: {job.progress.done:,.0f}{total_suffix}{time_suffix}"
    return job.error or job.summary


def _format_timestamp(seconds: float) -> str:
    """Return Unix time `seconds` as local time."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
