from contextlib import closing

import pytest
from filelock import FileLock

from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.jobs.submission import RUNNER_LOCK_NAME


@pytest.fixture
def settings(tmp_path):
    """Settings whose runner lock is acquired, so that jobs stay queued until the test runs them."""
    settings = Settings.load(tmp_path / "data").with_values(contact="operator@example.org")
    with FileLock(settings.data_directory.get_lock_path(RUNNER_LOCK_NAME)):
        yield settings


@pytest.fixture
def catalogue(settings):
    with closing(Catalogue(settings.data_directory)) as catalogue:
        yield catalogue
