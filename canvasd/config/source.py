"""The config file as pydantic-settings' one source."""

from io import BytesIO
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, TomlConfigSettingsSource

from canvasd.config.check import problems_in
from canvasd.config.document import ConfigError, parse, read_text
from canvasd.config.schema import Settings


class _SavedAsUtf8:
    """Stands in for the file, since the TOML source opens only UTF-8 with no byte order mark."""

    def __init__(self, text: str) -> None:
        self._content = text.encode()

    def is_file(self) -> bool:
        return True

    def open(self, mode: str) -> BytesIO:
        return BytesIO(self._content)


def read_settings(path: Path) -> Settings:
    if not parse(text := read_text(path), path):
        raise ConfigError([f"{path}: the file is empty; restore it, or start again with `canvasd init --force`"])

    class FileSettings(Settings, BaseSettings):
        model_config = SettingsConfigDict(case_sensitive=True)

        @classmethod
        def settings_customise_sources(cls, *_: Any, **__: Any) -> tuple[TomlConfigSettingsSource]:
            """The file alone decides: a variable that overrode `enabled` would break the rollback."""
            return (TomlConfigSettingsSource(cls, cast(Any, _SavedAsUtf8(text))),)

    try:
        return FileSettings()
    except ValidationError as error:
        raise ConfigError([f"{path}: {problem}" for problem in problems_in(error)]) from None
