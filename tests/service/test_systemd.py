"""`canvasd service`: under a real user manager, and against a stand-in for what that cannot show."""

import json
import os
import shutil

import pytest

from tests.support import ROOT, canvasd, require, shared
from tests.user_manager import installed_for_anyone, under_a_manager

DUMP = "hosts/openclaw/captures/2026.9.6/fix-and-handoff/.openclaw/agents/main/agent/openclaw-agent.sqlite.sql"


def test_the_installed_service_from_start_to_uninstall(tmp_path):
    require(shutil.which("node", path="/usr/local/bin:/usr/bin"), "Node.js")
    files = [ROOT / "tests/systemd_scenario.py", shared(DUMP), ROOT / "tests/hook.py", *ROOT.glob("systemd/*-inbox.*")]
    with installed_for_anyone(tmp_path) as (public, command):
        script, dump, *others = (shutil.copy(file, public) for file in files)
        for file in (script, dump, *others):
            os.chmod(file, 0o644)
        output = under_a_manager(tmp_path / "home", command.with_name("python"), script, command, dump)
    assert output.splitlines()[-1] == "uninstalls"


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Put stand-ins for systemctl and loginctl alone on PATH, so that no real manager is ever reached."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def provide(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return provide


@pytest.fixture
def unit(home):
    (home / ".config/canvasd").mkdir(parents=True)
    (home / ".config/canvasd/config.toml").write_text("[symbolicCanvas.autoBuild]\n")
    return home / ".config/systemd/user/canvasd.service"


def test_install_passes_on_the_folder_variables_and_no_others(unit, tools, home, monkeypatch):
    tools(systemctl="", loginctl="echo Linger=yes")
    monkeypatch.setenv("CODEX_HOME", "my codex")
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "dummy")

    done = canvasd("service", "install", cwd=home)

    passed = [line for line in unit.read_text().splitlines() if line.startswith("Environment=")]
    assert [line for line in passed if "PATH=" not in line] == [f'Environment="CODEX_HOME={home}/my codex"']
    assert "canvasd enable" in done.stdout
    assert done.stderr == ""


def test_install_needs_a_config_that_loads(home, tools):
    tools(systemctl="")
    assert "canvasd init" in canvasd("service", "install", expect=2).stderr
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("scripts", [{}, {"systemctl": "echo Failed to connect to bus >&2; exit 1"}])
def test_without_a_manager_nothing_is_written_and_the_way_on_is_named(unit, tools, scripts):
    tools(**scripts)
    assert "canvasd watch" in canvasd("service", "install", expect=2).stderr
    assert not unit.exists()


def test_a_daemon_that_does_not_start_is_not_called_started(unit, tools):
    tools(systemctl='[ "$2" != restart ]')
    done = canvasd("service", "install", expect=2)
    assert (done.stdout, "journalctl" in done.stderr) == ("", True)


def test_someone_elses_unit_is_replaced_only_by_force_and_never_through_its_link(unit, tools, tmp_path):
    tools(systemctl="")
    theirs = tmp_path / "theirs.service"
    theirs.write_text("[Service]\n")
    unit.parent.mkdir(parents=True)
    unit.symlink_to(theirs)

    assert "--force" in canvasd("service", "install", expect=2).stderr
    canvasd("service", "install", "--force")

    assert "Type=notify" in unit.read_text()
    assert theirs.read_text() == "[Service]\n"


def test_a_second_uninstall_is_no_error(unit, tools):
    tools(systemctl="")
    canvasd("service", "install")
    assert [json.loads(canvasd("service", "uninstall", "--json").stdout)["removed"] for _ in "12"] == [True, False]
