"""Imported only by the fork server, to compile the indexer once for all its children."""

from tests.faults.fault_injection import warm_up

warm_up()
