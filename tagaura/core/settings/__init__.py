"""Loading settings: the defaults, then saved values, then a TOML file, then `TAGAURA_*` variables.

Each setting is declared once, with its type, bounds, default and description, in one of this
package's modules.
"""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, InstanceOf, ValidationError

from tagaura.core.data_directory import DataDirectory, write_atomically
from tagaura.core.settings import saved
from tagaura.core.settings.crawl import CrawlSettings, DownloadSettings
from tagaura.core.settings.indexing import IndexSettings, JobSettings
from tagaura.core.settings.music_servers import LibrarySettings
from tagaura.core.settings.photos import PhotoSettings
from tagaura.core.settings.scoring import HybridSettings, ModelSettings
from tagaura.core.settings.service import ServiceSettings
from tagaura.core.settings.solr import SolrSettings
from tagaura.errors import InvalidError, format_suggestions

ENVIRONMENT_PREFIX = "TAGAURA_"
#: Variables that locate the settings, and are not settings themselves.
_LOCATION_NAMES = ("data", "config")


class Settings(
    ServiceSettings,
    IndexSettings,
    JobSettings,
    ModelSettings,
    HybridSettings,
    DownloadSettings,
    CrawlSettings,
    LibrarySettings,
    PhotoSettings,
    SolrSettings,
):
    """Every setting as a validated attribute, and the paths that they were loaded from."""

    data_directory: InstanceOf[DataDirectory] = Field(exclude=True)
    config_path: Path = Field(exclude=True)
    #: The names whose values came from the file of saved settings, and that file's version.
    saved_names: frozenset[str] = Field(default=frozenset(), exclude=True)
    saved_version: tuple[int, ...] = Field(default=(), exclude=True)

    @classmethod
    def load(
        cls,
        data: str | os.PathLike[str] | None = None,
        config: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Load the settings of the data directory `data`.

        The TOML file is `config`, else `TAGAURA_CONFIG`, else the directory's `settings.toml`.
        """
        data_directory = DataDirectory.find(data)
        explicit_path = config or os.environ.get(f"{ENVIRONMENT_PREFIX}CONFIG")
        path = Path(explicit_path).absolute() if explicit_path else data_directory.settings_path
        values = read_toml(path) if explicit_path or path.exists() else {}
        origins = dict.fromkeys(values, str(path))
        for variable, text in os.environ.items():
            name = variable.removeprefix(ENVIRONMENT_PREFIX).lower()
            if variable.startswith(ENVIRONMENT_PREFIX) and name not in _LOCATION_NAMES and text:
                values[name], origins[name] = text, variable
        return cls._validate_values(data_directory, path, values, origins)

    def with_values(self, **values: Any) -> Self:
        """Return a copy with `values` overridden. A value of None overrides nothing."""
        overrides = {name: value for name, value in values.items() if value is not None}
        merged = self._get_configured_values() | overrides
        return self._rebuild(merged, self.model_dump(include=set(self.saved_names)))

    def reload_saved_values(self) -> Self:
        """Return these settings, or a new copy if the file of saved settings has changed."""
        is_current = (
            _get_file_version(self.data_directory.saved_settings_path) == self.saved_version
        )
        if is_current:
            return self
        return self._validate_values(
            self.data_directory, self.config_path, self._get_configured_values(), {}
        )

    def get_locked_names(self) -> set[str]:
        """Return the names that cannot be saved, because they or their group are set elsewhere."""
        return saved.get_locked_names(self.model_fields_set - self.saved_names)

    def preview_values(self, changes: Mapping[str, Any]) -> Self:
        """Return the settings as they would be after `save_values(changes)`."""
        values = saved.merge_saved_values(
            _read_saved_values(self.data_directory), changes, self.get_locked_names()
        )
        return self._rebuild(self._get_configured_values(), values)

    def save_values(self, changes: Mapping[str, Any]) -> Self:
        """Validate `changes`, write them to the file of saved settings, and return the result."""
        import tomlkit
        from filelock import FileLock

        with FileLock(self.data_directory.get_lock_path("saved-settings")):
            settings = self.preview_values(changes)
            values = settings.model_dump(include=set(settings.saved_names))
            text = tomlkit.dumps(saved.encrypt_secrets(self.data_directory, values))
            write_atomically(self.data_directory.saved_settings_path, text.encode())
        return settings

    def _rebuild(self, values: dict[str, Any], saved_values: dict[str, Any]) -> Self:
        """Return a copy with these values, without reading the file of saved settings."""
        saved_state = (self.saved_version, saved_values)
        return self._validate_values(self.data_directory, self.config_path, values, {}, saved_state)

    def _get_configured_values(self) -> dict[str, Any]:
        """Return the values from the TOML file, the environment and overrides, by name."""
        return self.model_dump(exclude_unset=True, exclude=set(self.saved_names))

    def to_environment(self) -> dict[str, str]:
        """Return the variables with which a subprocess loads these same settings."""
        values = self._get_configured_values() | {"data": self.data_directory.root}
        if self.config_path != self.data_directory.settings_path:
            values["config"] = self.config_path
        return {
            ENVIRONMENT_PREFIX + name.upper(): _format_variable(value)
            for name, value in values.items()
        }

    @classmethod
    def _validate_values(
        cls,
        data_directory: DataDirectory,
        config_path: Path,
        values: dict[str, Any],
        origins: dict[str, str],
        saved_state: tuple[tuple[int, ...], dict[str, Any]] | None = None,
    ) -> Self:
        """Build the settings, or raise `InvalidError` with the bad name and its `origins` entry.

        `saved_state` is the version and the values of the saved settings, by default read from
        the data directory. Those values apply unless `values` lock them.
        """
        # The version is read first: one that is older than its values only causes another reload.
        saved_version, saved_values = saved_state or (
            _get_file_version(data_directory.saved_settings_path),
            _read_saved_values(data_directory),
        )
        saved_names = frozenset(saved_values.keys() - saved.get_locked_names(values))
        values = values | {name: saved_values[name] for name in saved_names}
        origins = origins | dict.fromkeys(saved_names, "the saved settings")
        defaults = get_default_settings()
        for name in values.keys() - defaults.keys():
            nearest = difflib.get_close_matches(name, [*defaults, *_LOCATION_NAMES], n=1, cutoff=0)
            origin = origins.get(name, "the options")
            raise InvalidError(
                f"Unknown setting {name!r} in {origin}.{format_suggestions(nearest)}"
            )
        parsed = {name: _parse_variable(value, defaults[name]) for name, value in values.items()}
        try:
            return cls(
                data_directory=data_directory,
                config_path=config_path,
                saved_names=saved_names,
                saved_version=saved_version,
                **parsed,
            )
        except ValidationError as error:
            detail = error.errors()[0]
            name = str(next(iter(detail["loc"]), ""))
            location = f" {name!r} in {origins.get(name, 'the options')}" if name else ""
            message = detail["msg"].removeprefix("Value error, ")
            raise InvalidError(f"Bad setting{location}: {message}") from None


def get_default_settings() -> dict[str, Any]:
    """Return the default value of each setting, by name."""
    fields = Settings.model_fields.items()
    return {name: field.default for name, field in fields if not field.exclude}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InvalidError(f"Cannot read {path}: {error}") from None


def _read_saved_values(data_directory: DataDirectory) -> dict[str, Any]:
    path = data_directory.saved_settings_path
    return saved.decrypt_secrets(data_directory, read_toml(path)) if _get_file_version(path) else {}


def _get_file_version(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever `path` is replaced, or () if there is no such file."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return (status.st_ino, status.st_mtime_ns, status.st_size)


def _parse_variable(value: Any, default: Any) -> Any:
    """Parse the text `a,b` if `default` is a list, and `a:1,b:2` if it is a dictionary."""
    if not (isinstance(value, str) and isinstance(default, list | dict)):
        return value
    items = [item.strip() for item in value.split(",") if item.strip()]
    return items if isinstance(default, list) else dict(item.partition(":")[::2] for item in items)


def _format_variable(value: Any) -> str:
    """Format `value` as the text that `_parse_variable` reads."""
    if isinstance(value, dict):
        value = [f"{key}:{item}" for key, item in value.items()]
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
