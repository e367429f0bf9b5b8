"""Record what real tools print in the projects of projects.toml: python -m tests.shell.recorded.record [PROJECT...]

The tools must be on PATH, and the JavaScript ones in the folder that $NODE_MODULES names. Each project's runs go to
runs/PROJECT.jsonl. In a command, {} marks where a pipe would stand, if that is not at its end.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

from tests.shell.recorded.forge import Forge

HERE = Path(__file__).parent
VERSIONS = "pytest ruff mypy pylint flake8 black isort node npm pnpm yarn jest vitest mocha tsc vite eslint oxlint"
VERSIONS += " biome prettier cargo gcc make shellcheck git gh"


def environment(scratch):
    home, modules = scratch / "home", os.environ["NODE_MODULES"]
    (home / ".config/gh").mkdir(parents=True)
    (home / ".config/gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {scratch}/forge\n')
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    return {
        "HOME": str(home), "PATH": f"{modules}/.bin:{os.environ['PATH']}", "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")), "CARGO_NET_OFFLINE": "true",
        "GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "npm_config_offline": "true",
        "npm_config_update_notifier": "false", "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
        "GH_TOKEN": "dummy", "GH_REPO": "acme/shop", "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false",
    }  # fmt: skip


def lay_out(folder, files, env):
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.mkdir(parents=True)
    if "package.json" in files:
        (folder / "node_modules").symlink_to(os.environ["NODE_MODULES"])
    for name, text in files.items():
        if name.startswith("setup"):
            subprocess.run(["sh", "-ec", text], cwd=folder, env=env, check=True)
        elif name != "forge":
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def run(command, folder, env):
    """What is printed before, by and after the command at {}, and the exit codes of that and of the whole."""
    first, _, after = command.partition(" {}")
    before, _, main = first.rpartition("; ")
    done = [
        subprocess.run(["bash", "-c", f"exec 2>&1; {part}"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
        for part in (before, main, after.removeprefix("; "))
    ]
    texts = [without_paths(one.stdout, folder) for one in done]
    around = {"before": texts[0], "after": texts[2], "last_exit": done[2].returncode} if "{}" in command else {}
    return {"exit": done[1].returncode, "output": texts[1], **around}


def without_paths(text, folder):
    python = Path(shutil.which("pytest")).parent.parent
    places = {folder.parent: "/home/dev", folder.parent.parent: "/tmp", python: "/home/dev/venv"}
    modules = Path(os.environ["NODE_MODULES"])
    places = {os.path.relpath(modules, folder): "node_modules", modules: "/home/dev/shop/node_modules"} | places
    for real, shown in (places | {sys.base_prefix: "/usr", Path.home(): "/home/dev"}).items():
        text = text.replace(str(real), shown)
    return text


def runs_of(project, forge, folder, env):
    for state, changes in project["states"].items():
        forge.state = json.loads(changes.get("forge", "{}"))
        token = {"GH_TOKEN": ""} if forge.state.get("anonymous") else {}
        for command in project["commands"]:
            lay_out(folder, project.get("files", {}) | changes, env)
            seen = run(command, folder, env | token)
            well = seen["exit"] == 0 and state not in project.get("fails", ())
            yield {"command": command, "state": state, "went_well": well, **seen}


def main(names):
    projects = tomllib.loads((HERE / "projects.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch, Forge(Path(scratch, "forge")) as forge:
        env, folder = environment(Path(scratch)), Path(scratch, "dev/shop")
        threading.Thread(target=forge.serve_forever, daemon=True).start()
        for name in names or projects:
            lines = [json.dumps(one, ensure_ascii=False) + "\n" for one in runs_of(projects[name], forge, folder, env)]
            (HERE / f"runs/{name}.jsonl").write_text("".join(lines))
        script = (
            f'go version; for tool in {VERSIONS}; do echo "$tool: $($tool --version | grep "[0-9]" | sed -n 1p)"; done'
        )
        (HERE / "runs/versions.txt").write_text(run(script.replace("; ", "\n"), folder, env)["output"])
        forge.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:])
