"""`canvasd init`, and what it takes from an openclaw.json."""

import json

import pytest

from canvasd import config
from canvasd.hosts.openclaw.settings import auto_build_block
from canvasd.model.errors import UserError
from canvasd.model.policy import OutsideBuilder, Policy, Source
from tests.support import canvasd

SECRET = "dummy-key-that-must-stay-put"


def engine(plugin_config):
    return f"{{ entries: {{ 'openclaw-mem-engine': {{ config: {plugin_config} }} }} }}"


def host_file(folder, block):
    folder.mkdir(exist_ok=True)
    path = folder / "openclaw.json"
    plugins = engine(f"{{ embedding: {{ apiKey: '{SECRET}' }}, symbolicCanvas: {{ autoBuild: {block} }} }}")
    path.write_text(f"// mine\n{{ token: '{SECRET}',\n plugins: {plugins}, }}\n", encoding="utf-8")
    return path


def written():
    return config.load(config.config_path(None))


def test_with_no_agent_installed_it_writes_a_disabled_config_and_nothing_else(home):
    done = canvasd("init")

    assert written() == config.defaults(home / ".config/canvasd/config.toml")
    assert [entry.name for entry in home.iterdir()] == [".config"]
    assert "no agent found" in done.stdout
    assert "canvasd enable" in done.stdout


def test_it_pins_the_state_dir_and_the_hosts_that_it_finds(home, tmp_path, monkeypatch):
    moved = tmp_path / 'odd "state" 資料'
    (moved / "agents").mkdir(parents=True)
    (home / ".claude/projects").mkdir(parents=True)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(moved))
    report = json.loads(canvasd("init", "--json").stdout)
    monkeypatch.delenv("OPENCLAW_STATE_DIR")

    assert written().state_dir == moved
    assert set(written().sources) == {Source("openclaw", moved), Source("claude-code", home / ".claude")}
    assert (report["enabled"], report["output_dir"]) == (False, str(moved / "memory/symbolic-canvas-auto"))


def test_it_replaces_a_file_only_when_forced_and_keeps_each_old_one(tmp_path):
    path = tmp_path / "my config.toml"
    path.write_text("first")
    assert "--force" in canvasd("--config", path, "init", expect=2).stderr
    assert path.read_text() == "first"

    canvasd("--config", path, "init", "--force")
    path.write_text("second")
    done = canvasd("--config", path, "init", "--force")

    assert not config.load(path).enabled
    assert [old.read_text() for old in sorted(tmp_path.glob("*.bak*"))] == ["first", "second"]
    assert f"canvasd --config '{path}' enable" in done.stdout


def test_it_imports_a_profiles_block_but_stays_off_and_says_what_it_left(home):
    block = """{ enabled: true, outputDir: 'maps', minMessages: 6.0, triggerMode: 'always', triggerPatterns: ['交接'],
        command: 'uv', commandArgs: ['run'], timeoutMs: 99, baseDir: '/x', colour: 'red', maxNodes: null }"""
    source = host_file(home / ".openclaw-work", block)
    before = source.read_bytes()

    done = canvasd("init", "--from", source, "--json")

    report, got = json.loads(done.stdout), written()
    assert (got.enabled, got.output_dir) == (False, source.parent / "maps")
    assert got.sources == (Source("openclaw", source.parent),)
    assert got.policy == Policy(
        min_messages=6, trigger_mode="always", trigger_patterns=("交接",), builder=OutsideBuilder("uv", ("run",))
    )
    assert set(report["not_imported"]) == {"enabled", "timeoutMs", "baseDir", "colour"}
    assert "200 to 15000" in report["not_imported"]["timeoutMs"]
    assert SECRET not in done.stdout + done.stderr + got.path.read_text(encoding="utf-8")
    assert source.read_bytes() == before


def test_the_usual_openclaw_json_is_imported_unasked(home):
    host_file(home / ".openclaw", "{ maxNodes: 8, outputDir: '../out' }")
    done = canvasd("init")
    assert written().policy.max_nodes == 8
    assert "maxNodes from ~/.openclaw/openclaw.json" in done.stdout
    assert "outputDir: may not leave stateDir" in done.stdout


def test_a_broken_host_file_stops_init_only_if_it_was_named(home):
    source = host_file(home / ".openclaw", f"{{ maxNodes: {SECRET} }}")

    refused = canvasd("init", "--from", source, expect=2)
    assert f"{source}: not valid JSON5 at line 3" in refused.stderr
    assert not config.config_path(None).exists()

    done = canvasd("init")
    assert "nothing was imported" in done.stdout
    assert SECRET not in refused.stderr + done.stdout


def test_a_host_file_without_the_block_gives_the_defaults(tmp_path):
    (tmp_path / "openclaw.json").write_text('{"plugins": {"entries": {}}}')
    assert "has no autoBuild settings" in canvasd("init", "--from", tmp_path / "openclaw.json").stdout
    assert written().policy == Policy()


def test_includes_merge_in_order_and_siblings_win(tmp_path):
    (tmp_path / "parts").mkdir()
    main = tmp_path / "openclaw.json"
    main.write_text("{ models: { $include: 'absent.json5' }, plugins: { $include: './parts/plugins.json5' } }")
    canvas = "{ symbolicCanvas: { autoBuild: { $include: ['a.json5', 'b.json5'], maxNodes: 3 } } }"
    (tmp_path / "parts/plugins.json5").write_text(engine(canvas))
    (tmp_path / "parts/a.json5").write_text("{ maxNodes: 1, minMessages: 1, enabled: true }")
    (tmp_path / "parts/b.json5").write_text("{ maxNodes: 2, minMessages: 2, exclude: { $include: 'c.json5' } }")
    (tmp_path / "parts/c.json5").write_text("['x']")

    assert auto_build_block(main) == {"maxNodes": 3, "minMessages": 2, "enabled": True, "exclude": ["x"]}


def test_variables_expand_in_the_block_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPS", "/maps")
    path = host_file(tmp_path, "{ outputDir: '${MAPS}/auto', triggerPatterns: ['$${MAPS}'] }")
    path.write_text(path.read_text().replace(SECRET, "${NOT_SET_HERE}"))
    assert auto_build_block(path) == {"outputDir": "/maps/auto", "triggerPatterns": ["${MAPS}"]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_host_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = host_file(tmp_path, "{ triggerPatterns: ['交接'] }")
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert auto_build_block(path) == {"triggerPatterns": ["交接"]}


def test_true_is_short_for_an_enabled_block(tmp_path):
    assert auto_build_block(host_file(tmp_path, "true")) == {"enabled": True}


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("{ $include: 'openclaw.json' }", "circle"),
        ("{ $include: '../other.json5' }", "outside"),
        ("{ $include: 'absent.json5' }", "absent.json5: cannot be read"),
        ("{ $include: 7 }", "not a file name"),
        ("{ outputDir: '${NOT_SET_HERE}' }", "NOT_SET_HERE"),
        (f"'{SECRET}'", "not an object"),
    ],
)
def test_a_block_that_cannot_be_read_says_why(tmp_path, block, cause):
    with pytest.raises(UserError, match=cause) as caught:
        auto_build_block(host_file(tmp_path, block))
    assert SECRET not in str(caught.value)
