"""A scenario's uninterrupted run, and the guarantees that hold after an interrupted one."""

import shutil
from collections import namedtuple

from tagaura.core.settings import Settings
from tests.faults.fault_injection import CommandProcess, run_successfully
from tests.faults.fixtures import assert_no_leftovers, assert_undamaged, read_served_scores
from tests.faults.scenarios import InputFile

#: `served` is None for a scenario that does not reindex.
DataState = namedtuple("DataState", "stored served")


class ReferenceRun:
    """Runs `scenario` once under `root`, and records its `steps`, `before` and `after`.

    It starts from the data directory of `settings`, and from the stand-ins' present state.
    """

    def __init__(self, scenario, root, settings, stand_ins):
        self._scenario, self._root, self._stand_ins = scenario, root, stand_ins
        self._setting_values = settings.model_dump(exclude_unset=True)
        self._setting_values |= stand_ins.setting_values.get(scenario.servers, {})
        self.arguments = [self._write_input_file(argument) for argument in scenario.arguments]
        start_settings = self._copy_directory(settings.data_directory.root, "start")
        if scenario.prepare:
            scenario.prepare(start_settings)
        self._remote_start_state = stand_ins.save_state()
        self.before = self._read_state(self.reset())
        self.result_settings = self._copy_directory(root / "start", "result")
        self.steps = run_successfully(self.result_settings, *self.arguments).steps
        self.after = self._read_state(self.result_settings)
        self.remote_result_state = stand_ins.save_state()
        assert self.after != self.before

    def reset(self):
        """Return the settings of a new copy of the initial state, which replaces the last copy."""
        self._stand_ins.restore_state(self._remote_start_state)
        return self._copy_directory(self._root / "start", "copy")

    def run_with_fault(self, settings, **fault):
        with self._stand_ins.drain_requests(self._scenario.servers):
            return CommandProcess(settings, *self.arguments, **fault).wait_for_result()

    def assert_recovers(self, settings):
        """Assert that the scenario allows the state, and that a rerun reaches the final one."""
        scenario, state = self._scenario, self._read_state(settings)
        scenario.assert_interrupted(state.stored, self.before.stored, self.after.stored)
        assert scenario.reindex_count > 1 or state.served in (self.before.served, self.after.served)
        assert_undamaged(settings)

        if scenario.is_repeatable or state != self.after:
            run_successfully(settings, *self.arguments)

        assert self._read_state(settings) == self.after
        if scenario.reindex_count:
            assert_undamaged(settings)
        assert_no_leftovers(settings)

    def _read_state(self, settings):
        stored = self._scenario.read_state(settings, self._stand_ins)
        served = read_served_scores(settings) if self._scenario.reindex_count else None
        return DataState(stored, served)

    def _copy_directory(self, source, name):
        shutil.rmtree(self._root / name, ignore_errors=True)
        path = shutil.copytree(source, self._root / name)
        return Settings.load(path).with_values(**self._setting_values)

    def _write_input_file(self, argument):
        if not isinstance(argument, InputFile):
            return argument
        (path := self._root / "input").write_bytes(argument.content)
        return path
