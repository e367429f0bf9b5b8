"""The config file. pydantic is slow to import, so it is brought in only when there is a file to check."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from canvasd.config.document import ConfigError, parse, read_text
from canvasd.config.paths import DEFAULT_OUTPUT_DIR, config_path, resolve, state_folder, state_home
from canvasd.model.policy import Notify, Policy, Retention, Source

if TYPE_CHECKING:
    from canvasd.config.schema import Settings

__all__ = ["Config", "ConfigError", "config_path", "defaults", "for_reading", "load", "state_home"]


class Config(Struct, frozen=True):
    path: Path
    enabled: bool
    state_dir: Path
    output_dir: Path
    policy: Policy = Policy()
    retention: Retention = Retention()
    sources: tuple[Source, ...] = ()  # when empty, look for every host
    warnings: tuple[str, ...] = ()
    notify: Notify = Notify()


def load(path: Path) -> Config:
    """Read and check the file. Raises ConfigError, with every mistake, if it is missing, empty or bad."""
    from canvasd.config.source import read_settings

    path = path.absolute()
    return _config(read_settings(path), path)


def for_reading(path: Path) -> Config:
    """For commands that write nothing: every valid setting, with the mistakes as warnings.

    Raises ConfigError if it is missing or not TOML, or if a mistake leaves in doubt what it hides.
    """
    from canvasd.config.check import valid_part

    path = path.absolute()
    document = parse(read_text(path), path)
    empty = [] if document else [f"{path}: the file is empty; the defaults apply"]
    settings, mistakes = valid_part(document, path)
    return _config(settings, path, empty + mistakes)


def _config(settings: "Settings", path: Path, mistakes: Sequence[str] = ()) -> Config:
    block = settings.symbolic_canvas.auto_build
    state_dir = state_folder(settings.state_dir, path)
    sources = {Source(entry.host, resolve(entry.path, path.parent)): entry.machine for entry in settings.sources}
    innermost_first = sorted(sources, key=lambda source: -len(source.path.parts))
    machines = tuple((str(source.path), sources[source]) for source in innermost_first)
    return Config(
        path=path,
        enabled=block.enabled,
        state_dir=state_dir,
        output_dir=resolve(block.output_dir, state_dir),
        policy=replace(block.policy(path.parent), machines=machines if any(sources.values()) else ()),
        retention=Retention(block.keep_days, block.keep_count),
        sources=tuple(sources),
        notify=settings.notify.notify(path.parent),
        warnings=(*mistakes, *(f"{path}: {warning}" for warning in block.warnings())),
    )


def defaults(path: Path) -> Config:
    """The config that applies when there is no file at `path`."""
    state_dir = state_folder(None, path)
    return Config(path.absolute(), False, state_dir, resolve(DEFAULT_OUTPUT_DIR, state_dir))
