"""The base class of the groups of settings."""

from pydantic import BaseModel, ConfigDict


class SettingsSection(BaseModel):
    """An immutable group of settings. Validation errors omit the value, which may be a secret."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    def __repr_args__(self) -> list[tuple[str, object]]:
        """Omit every value from `repr` and `str`, because some are passwords or keys."""
        return []
