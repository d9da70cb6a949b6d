from tests.jobs.conftest import catalogue, settings

__all__ = ["catalogue", "settings"]
