"""What `service install` passes on, and what `uninstall` leaves."""

from canvasd.service.unit import passed_environment
from tests.support import canvasd


def test_a_relative_opencode_database_stays_relative_to_its_data_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENCODE_DB", "work.db")
    monkeypatch.setenv("CODEX_HOME", "codex")
    assert passed_environment().items() >= {"OPENCODE_DB": "work.db", "CODEX_HOME": f"{tmp_path}/codex"}.items()


def test_uninstall_names_the_index_and_the_state_that_it_leaves(home):
    said = canvasd("service", "uninstall").stdout
    assert f"{home}/.cache/canvasd" in said and f"{home}/.local/state/canvasd" in said
