import shutil
from functools import cache

import pytest

from harness.factories import build_catalogue, store_artists
from harness.fakes.data import generate_fake_artists
from harness.fakes.services import FakeServices
from tagaura.core.settings import Settings
from tests.faults.fixtures import generate_records
from tests.faults.reference_run import ReferenceRun
from tests.faults.scenarios import SCENARIOS
from tests.faults.stand_ins import StandIns


@pytest.fixture(scope="package")
def fake_services():
    with FakeServices() as services:
        services.data.add(*generate_fake_artists(8))
        yield services
    assert not services.errors


@pytest.fixture(scope="package")
def copy_base_directory(tmp_path_factory, fake_services):
    """Return a function that copies an indexed directory with one write not yet indexed."""
    base = tmp_path_factory.mktemp("base")
    build_catalogue(base, generate_records("base", 40))
    store_artists(base, generate_records("acknowledged", 3))

    def copy():
        data_directory = shutil.copytree(base, tmp_path_factory.mktemp("copy") / "data")
        return Settings.load(data_directory).with_values(**fake_services.build_setting_values())

    return copy


@pytest.fixture(scope="package")
def get_reference(tmp_path_factory, copy_base_directory):
    """Return a function that gives the `ReferenceRun` of a scenario's name, computed once."""

    @cache
    def get_reference(name):
        scenario, settings, remote_state = SCENARIOS[name], base_settings, empty_state
        if scenario.start:
            start = get_reference(scenario.start)
            settings, remote_state = start.result_settings, start.remote_result_state
        stand_ins.restore_state(remote_state)
        return ReferenceRun(scenario, tmp_path_factory.mktemp("scenario"), settings, stand_ins)

    with StandIns(tmp_path_factory.mktemp("mirrors")) as stand_ins:
        base_settings, empty_state = copy_base_directory(), stand_ins.save_state()
        yield get_reference
