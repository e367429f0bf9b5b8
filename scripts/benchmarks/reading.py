"""How long `list`, `show last` and `list --grep` take with 10,000 receipts. Run it, or call `measure()`.

usage: reading.py [FOLDER]      (keep the receipts there, since writing them takes minutes)
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from tests.morning import orm_upgrade  # noqa: E402

RECEIPTS = 10_000
RUNS = 5
COMMANDS = {
    "list": ["list"],
    "show_last": ["show", "last"],
    # Text that is nowhere, so that every label and excerpt is read.
    "grep": ["list", "--grep", "zebra crossing"],
    "grep_chinese": ["list", "--grep", "斑馬線"],
}
TARGET_SECONDS = {"list": 0.3, "show_last": 0.3, "grep": 2.0, "grep_chinese": 2.0}


def measure(kept: Path | None = None) -> dict[str, float]:
    """Median wall-clock seconds for the whole process, with files and bytecode cached."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        environment = {"HOME": scratch, "PYTHONPATH": str(ROOT), "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}

        def seconds(*arguments: str) -> float:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "canvasd", *arguments], env=environment, capture_output=True, check=True
            )
            return time.perf_counter() - start

        seconds("scan", str(orm_upgrade(home).path), "--out", f"{scratch}/sample")
        [sample] = (home / "sample").iterdir()
        config = home / ".config/canvasd/config.toml"
        config.parent.mkdir(parents=True)
        output = (kept or home / "receipts").absolute()
        config.write_text(f'stateDir = "~"\n[symbolicCanvas.autoBuild]\noutputDir = {json.dumps(str(output))}\n')
        if not output.exists():
            _multiply(sample, output)

        figures: dict[str, float] = {
            "receipts": len(os.listdir(output)),
            "nodes_each": len(os.listdir(max(output.iterdir()) / "refs")),
        }
        for name, arguments in COMMANDS.items():
            seconds(*arguments)
            figures[f"{name}_seconds"] = round(statistics.median(seconds(*arguments) for _ in range(RUNS)), 3)
        return figures


def _multiply(sample: Path, output: Path) -> None:
    files = {file.relative_to(sample): file.read_bytes() for file in sample.rglob("*") if file.is_file()}
    receipt = json.loads(files[Path("receipt.json")])
    for number in range(RECEIPTS):
        ended = datetime.fromtimestamp(time.time() - 600 * number, UTC)
        receipt |= {"id": sha256(b"%d" % number).hexdigest()[:12], "ended_at": f"{ended:%Y-%m-%dT%H:%M:%SZ}"}
        files[Path("receipt.json")] = json.dumps(receipt, indent=2).encode()
        folder = output / f"{ended:%Y-%m-%dT%H-%M-%SZ}-{receipt['host']}-{receipt['id']}"
        (folder / "refs").mkdir(parents=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)


if __name__ == "__main__":
    measured = measure(*map(Path, sys.argv[1:2]))
    print(json.dumps(measured, indent=2))
    sys.exit(any(measured[f"{name}_seconds"] > most for name, most in TARGET_SECONDS.items()))
