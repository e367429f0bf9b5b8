"""The config file. pydantic is slow to import, so only `load` brings it in."""

from dataclasses import dataclass, field
from pathlib import Path

from canvasd.config.document import ConfigError, read_document
from canvasd.config.paths import config_path, receipts_folder, state_folder, state_home, stated_output_dir
from canvasd.model.policy import Policy, Retention
from canvasd.model.source import Source

__all__ = ["Config", "ConfigError", "config_path", "defaults", "load", "output_dir", "state_home"]


@dataclass(frozen=True, slots=True)
class Config:
    path: Path
    enabled: bool
    state_dir: Path
    output_dir: Path
    policy: Policy = field(default_factory=Policy)
    retention: Retention = field(default_factory=Retention)
    sources: tuple[Source, ...] = ()  # when empty, look for every host
    warnings: tuple[str, ...] = ()


def load(path: Path) -> Config:
    """Read and check the file. Raises ConfigError, with every mistake, if it is missing, empty or bad."""
    path = path.absolute()
    document = read_document(path)

    from canvasd.config.check import check

    settings, problems = check(document)
    if settings is None:
        raise ConfigError([f"{path}: {problem}" for problem in problems])
    block = settings.symbolic_canvas.auto_build
    state_dir = state_folder(settings.state_dir, path)
    return Config(
        path=path,
        enabled=block.enabled,
        state_dir=state_dir,
        output_dir=receipts_folder(block.output_dir, state_dir),
        policy=block.policy(path.parent),
        retention=Retention(block.keep_days, block.keep_count),
        sources=tuple(dict.fromkeys(entry.source(path.parent) for entry in settings.sources)),
        warnings=tuple(f"{path}: {warning}" for warning in block.warnings()),
    )


def defaults(path: Path) -> Config:
    """The config that applies when there is no file at `path`."""
    state_dir = state_folder(None, path)
    return Config(path.absolute(), enabled=False, state_dir=state_dir, output_dir=receipts_folder(None, state_dir))


def output_dir(path: Path) -> Path:
    """The receipts folder, quickly, and despite mistakes in other keys. Raises ConfigError if it cannot be told."""
    path = path.absolute()
    try:
        document = read_document(path)
    except ConfigError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return defaults(path).output_dir
        raise
    return stated_output_dir(document, path) or load(path).output_dir
