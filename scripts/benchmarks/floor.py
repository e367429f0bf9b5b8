"""The floor of a backfill: read every record, and parse it with orjson. Prints how many bytes that was."""

import sys
from collections.abc import Iterator
from pathlib import Path

import orjson


def lines(home: Path) -> Iterator[bytes]:
    for path in home.rglob("*.jsonl"):
        with path.open("rb") as file:
            yield from file


def database_rows(path: Path) -> Iterator[bytes]:
    import sqlite3

    from zstandard import ZstdDecompressor

    database, unpack = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True), ZstdDecompressor().decompress
    for text, packed in database.execute("SELECT CAST(event_json AS BLOB), event_zstd FROM transcript_events"):
        yield text or unpack(packed)
    for (text,) in database.execute("SELECT CAST(event_json AS BLOB) FROM trajectory_runtime_events"):
        yield text


def main(source: Path) -> None:
    size = 0
    for record in lines(source) if source.is_dir() else database_rows(source):
        size += len(record)
        try:  # noqa: SIM105 (`suppress` would slow the floor)
            orjson.loads(record)
        except orjson.JSONDecodeError:
            pass
    print(size)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
