"""Read the data files that ship beside this module."""

from importlib.resources import files


def data_lines(name: str) -> list[str]:
    """The lines of a data file, without comments and blank lines."""
    text = files("canvasd.prose.boundary").joinpath(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]
