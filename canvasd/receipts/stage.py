"""Write a receipt's files into a scratch folder, where no reader looks."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from canvasd import canvas
from canvasd.model.errors import BuildFailed
from canvasd.model.policy import OutsideBuilder
from canvasd.model.receipt import Draft, ref_of
from canvasd.receipts.builder import run_builder
from canvasd.receipts.output import Staged

BUILD_ATTEMPTS = 3


def stage(draft: Draft, views: dict[str, str], scratch: str, builder: OutsideBuilder | None) -> Staged:
    """`views` are more files, by name. Raises OSError, or BuildFailed when the outside builder keeps failing."""
    folder = tempfile.mkdtemp(dir=scratch)
    refs = {ref_of(node_id): excerpt for node_id, excerpt in draft.excerpts.items()}
    if refs:
        os.mkdir(f"{folder}/refs", 0o700)
    for name, text in (refs | views).items():
        _write(f"{folder}/{name}", text.encode())
    _write(f"{folder}/trace.json", _json(draft.trace))
    if not (builder and _built_outside(builder, folder)):
        built = canvas.build(msgspec.to_builtins(draft.trace), refs.__contains__)
        _write(f"{folder}/canvas.json", canvas.canvas_json(built))
        _write(f"{folder}/canvas.mmd", canvas.canvas_mermaid(built))
    _write(f"{folder}/receipt.json", _json(draft.receipt))
    return Staged(folder, draft.folder_name, draft.receipt.ended)


def _built_outside(builder: OutsideBuilder, folder: str) -> bool:
    for _ in range(BUILD_ATTEMPTS - 1):
        with suppress(BuildFailed):
            return run_builder(builder, Path(folder))
    return run_builder(builder, Path(folder))


def _json(document: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _write(path: str, data: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)
