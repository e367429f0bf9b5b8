import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import require

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

STEERING_VARIABLES = ("XDG_", "CANVASD_CONFIG", "NOTIFY_", "NO_COLOR")
STEERING_VARIABLES += ("OPENCLAW_", "CLAUDE_", "CODEX_", "HERMES_", "GEMINI_", "OPENCODE_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and every process that it starts, gets a scratch home."""
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(path))
    for name in [name for name in os.environ if name.startswith(STEERING_VARIABLES)]:
        monkeypatch.delenv(name)
    return path


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched
