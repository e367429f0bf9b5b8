"""Each way of getting canvasd ends in a demo that shows a receipt, a digest and an inbox."""

import json
import os
import shutil

import pytest

from tests.installing import PIP_ENVIRONMENT, build_wheel, copy_checkout, install, run
from tests.morning import night
from tests.support import canvasd, require


def assert_demo_shows_a_receipt(*command, cwd):
    shown = run(*command, cwd=cwd).stdout
    receipt = json.loads(canvasd("demo", "--json").stdout)
    assert receipt["id"] in shown


def assert_digest_shows_the_night(command, cwd):
    assert "2 need you" in run(command, "digest", cwd=cwd).stdout
    assert "2 need you" in run(command, "inbox", cwd=cwd).stdout
    assert "<html" in run(command, "digest", "--html", "-", cwd=cwd).stdout


@pytest.fixture
def elsewhere(tmp_path, home, monkeypatch):
    night(home)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # the demo leaves its receipt there
    (tmp_path / "elsewhere").mkdir()
    return tmp_path / "elsewhere"


def test_from_a_wheel(tmp_path, elsewhere):
    command = install(build_wheel(tmp_path), tmp_path / "venv")
    assert_demo_shows_a_receipt(command, "demo", cwd=elsewhere)
    assert_digest_shows_the_night(command, elsewhere)


def test_from_a_git_url(tmp_path, elsewhere):
    require(shutil.which("git"), "git")
    source = copy_checkout(tmp_path / "source")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    # In a git hook, GIT_DIR and its like would point these commands at the real repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *arguments, env=environment)

    command = install(f"git+{source.as_uri()}", tmp_path / "venv")
    shutil.rmtree(source)

    assert_demo_shows_a_receipt(command, "demo", cwd=elsewhere)
    assert_digest_shows_the_night(command, elsewhere)


def test_scripts_run_sets_up_once_and_keeps_the_working_directory(tmp_path, elsewhere):
    script = copy_checkout(tmp_path / "my checkout") / "scripts/run"

    first = run(script, "--version", cwd=elsewhere, env=PIP_ENVIRONMENT)
    second = run(script, "--config", "here.toml", "init", "--json", cwd=elsewhere)

    assert (first.stdout, "setting up" in first.stderr) == (canvasd("--version").stdout, True)
    assert (json.loads(second.stdout)["config"], second.stderr) == (str(elsewhere / "here.toml"), "")
    assert_demo_shows_a_receipt(script, cwd=elsewhere)
