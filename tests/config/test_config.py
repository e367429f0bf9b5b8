"""Loading a config file, what is said about a bad one, and flipping its switch."""

import os
import re
import tomllib
from pathlib import Path

import pytest

from canvasd import config
from canvasd.config import ConfigError
from canvasd.config.check import FIELDS
from canvasd.config.edit import set_enabled, write_atomically
from canvasd.config.new import render
from canvasd.model.policy import OutsideBuilder, Policy, Retention, Source
from tests.support import ROOT

HEADER = "[symbolicCanvas.autoBuild]\n"
EXAMPLE = ROOT / "config" / "canvasd.example.toml"
EVERY_KEY = r"""stateDir = "state"  # 狀態

[symbolicCanvas.autoBuild]
enabled = true
outputDir = "out/receipts"
minMessages = 64
triggerMode = "complex"
triggerPatterns = [" 交接 ", ""]
extraTriggerPatterns = ["ship it"]
exclude = ["~/private/*", "agent:*:cron:*"]
redactPatterns = ['ACME-\d+']
traceMode = "messages"
maxNodes = 2
maxLabelChars = 300
evidence = "pointer"
settleMs = 0
keepDays = 7
keepCount = 9
command = "./bin/builder"
commandArgs = ["--quiet"]
timeoutMs = 200
maxBufferBytes = 65536
baseDir = "/anywhere"

[[sources]]
host = "claude-code"
path = "~/.claude"

[[sources]]
host = "chat"
path = "../chats"
"""
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad-unicode": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-without-bom": lambda text: text.encode("utf-16-le"),
    "latin-1-comment": lambda text: "# café\n".encode("latin-1") + text.encode(),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc" / "config.toml"


def loaded(path, text):
    path.write_text(text, encoding="utf-8")
    return config.load(path)


def problems(path, text):
    with pytest.raises(ConfigError) as caught:
        loaded(path, text)
    assert all(problem.startswith(f"{path}: ") for problem in caught.value.problems)
    return [problem.removeprefix(f"{path}: ") for problem in caught.value.problems]


def test_the_option_wins_over_the_variable_and_that_over_xdg(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", "relative/is/ignored")
    assert config.config_path(None) == home / ".config/canvasd/config.toml"
    monkeypatch.setenv("XDG_CONFIG_HOME", "/xdg")
    assert config.config_path(None) == Path("/xdg/canvasd/config.toml")
    monkeypatch.setenv("CANVASD_CONFIG", "~/mine.toml")
    assert config.config_path(None) == home / "mine.toml"
    assert config.config_path(Path("a/../b.toml")) == tmp_path / "b.toml"


def test_state_dir_defaults_to_openclaws_when_there_is_one(path, home, monkeypatch):
    assert config.defaults(path).state_dir == home / ".local/state/canvasd"
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    assert config.defaults(path).state_dir == Path("/xdg/canvasd")
    (home / ".openclaw").mkdir()
    assert config.defaults(path).output_dir == home / ".openclaw/memory/symbolic-canvas-auto"


def test_a_bare_table_gives_the_defaults(path):
    assert loaded(path, HEADER) == config.defaults(path)
    assert (config.load(path).enabled, config.load(path).policy) == (False, Policy())


def test_every_key_arrives_and_relative_paths_start_at_the_file(path, home):
    got = loaded(path, EVERY_KEY)

    assert (got.enabled, got.state_dir) == (True, path.parent / "state")
    assert got.output_dir == path.parent / "state/out/receipts"
    assert got.policy == Policy(
        min_messages=64,
        trigger_mode="complex",
        trigger_patterns=("交接",),
        extra_trigger_patterns=("ship it",),
        exclude=(f"{home}/private/*", "agent:*:cron:*"),
        redact_patterns=(r"ACME-\d+",),
        trace_mode="messages",
        max_nodes=2,
        max_label_chars=300,
        evidence="pointer",
        settle_ms=0,
        builder=OutsideBuilder(str(path.parent / "bin/builder"), ("--quiet",), 200, 65536),
    )
    assert got.retention == Retention(keep_days=7, keep_count=9)
    assert got.sources == (Source("claude-code", home / ".claude"), Source("chat", path.parent.parent / "chats"))
    assert ["baseDir" in warning for warning in got.warnings] == [True]


def test_an_empty_pattern_list_is_not_the_same_as_none(path):
    assert loaded(path, HEADER + "triggerPatterns = []").policy.trigger_patterns == ()


def test_a_bare_command_is_left_for_the_search_path(path):
    assert loaded(path, HEADER + 'command = "openclaw-mem"').policy.builder == OutsideBuilder("openclaw-mem")


def test_no_variable_overrides_a_key(path, monkeypatch):
    expected = loaded(path, HEADER + "enabled = false")
    for prefix in ("", "CANVASD_"):
        for name in ("stateDir", "STATE_DIR", "state_dir", "ENABLED", "HOST"):
            monkeypatch.setenv(prefix + name, "true")
        monkeypatch.setenv(prefix + "sources", '[{"host": "chat", "path": "/x"}]')
        monkeypatch.setenv(prefix + "symbolicCanvas", '{"autoBuild": {"enabled": true, "maxNodes": 3}}')
    assert config.load(path) == expected


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_loads_the_same_however_it_was_saved(path, how):
    expected = loaded(path, EVERY_KEY)
    path.write_bytes(SAVED_AS[how](EVERY_KEY))
    assert config.load(path) == expected
    assert config.for_reading(path) == expected


def test_letter_case_in_values_does_not_matter(path):
    shouted = (
        EVERY_KEY.replace("complex", "Complex ").replace("pointer", "POINTER").replace("claude-code", "Claude Code")
    )
    assert loaded(path, shouted) == loaded(path, EVERY_KEY)


@pytest.mark.parametrize("line", [b'stateDir = "/caf\xe9"', HEADER.encode() + b'exclude = ["caf\xe9"]'])
def test_a_value_in_a_legacy_code_page_is_not_guessed_at(path, line):
    path.write_bytes(line)
    with pytest.raises(ConfigError, match="save the file as UTF-8"):
        config.load(path)


@pytest.mark.parametrize(
    ("line", "key", "fix"),
    [
        ("enable = false", "enable", "did you mean enabled?"),
        ("min_messages = 2", "min_messages", "did you mean minMessages?"),
        ("colour = 1", "colour", "remove it"),
        ('stateDir = "/x"', "stateDir", "top of the file"),
        ('enabled = "false"', "enabled", "true or false, without quotes"),
        ("enabled = 0", "enabled", "true or false"),
        ("minMessages = true", "minMessages", "whole number from 1 to 64"),
        ("minMessages = 2.5", "minMessages", "whole number"),
        ("minMessages = 0", "minMessages", "from 1 to 64"),
        ("maxNodes = 201", "maxNodes", "from 2 to 200"),
        ("maxLabelChars = 39", "maxLabelChars", "from 40 to 300"),
        ("timeoutMs = 15001", "timeoutMs", "from 200 to 15000"),
        ("keepCount = 0", "keepCount", "from 1 up"),
        ('keepDays = "30"', "keepDays", "without quotes"),
        ('triggerMode = "alway"', "triggerMode", 'did you mean "always"?'),
        ("evidence = false", "evidence", "one of excerpt, pointer"),
        ('exclude = "*"', "exclude", 'exclude = ["..."]'),
        ('exclude = ["a", 2]', "exclude[2]", "in quotes"),
        ("redactPatterns = ['ok', 'a(']", "redactPatterns[2]", "at character 2"),
        ("redactPatterns = ['x*']", "redactPatterns[1]", "matches empty text"),
        (f"triggerPatterns = {['a'] * 65}", "triggerPatterns", "at most 64"),
        ('outputDir = "a/../../b"', "outputDir", "absolute path"),
        ('outputDir = "$HOME/b"', "outputDir", "with ~ for your home"),
        ('outputDir = "~no-such-user/b"', "outputDir", "~/"),
        (r'outputDir = "a\u0000b"', "outputDir", "control character"),
    ],
)
def test_a_mistake_in_the_block_is_named_with_its_fix(path, line, key, fix):
    [problem] = problems(path, HEADER + line)
    assert problem.startswith(f"symbolicCanvas.autoBuild.{key}: ")
    assert fix in problem


@pytest.mark.parametrize(
    ("text", "key", "fix"),
    [
        ("enabled = false", "enabled", "under [symbolicCanvas.autoBuild]"),
        ("[autoBuild]\nenabled = false", "autoBuild", "[symbolicCanvas.autoBuild]"),
        ("[symbolic_canvas.auto_build]", "symbolic_canvas", "[symbolicCanvas.autoBuild]"),
        ("symbolicCanvas = true", "symbolicCanvas", "[symbolicCanvas.autoBuild]"),
        ('_env_file = "x"', "_env_file", "remove it"),
        ('stateDir = ""', "stateDir", "give a path"),
        ('[sources]\nhost = "chat"\npath = "x"', "sources", "[[sources]]"),
        ('sources = ["chat"]', "sources[1]", "[[sources]]"),
        ('[[sources]]\nhost = "chat"', "sources[1].path", "add path"),
        ('[[sources]]\nhost = "claude"\npath = "x"', "sources[1].host", '"claude-code"'),
        ('[[sources]]\nhost = "emacs"\npath = "x"', "sources[1].host", "openclaw"),
        ('[[sources]]\nhost = "chat"\npath = "x"\nenabled = false', "sources[1].enabled", "wrong place"),
        (HEADER + "enabled = False", "not valid TOML", "lower case"),
        (HEADER + "enabled = ture", "not valid TOML", "write true or false"),
        (HEADER + "enabled = yes # on", "not valid TOML", "write true or false"),
        (HEADER + "enabled: false", "not valid TOML", "key = value"),
        (HEADER + "triggerMode = always", "not valid TOML", "in quotes"),
        (HEADER + "triggerMode = “always”", "not valid TOML", "straight quotes"),
        (HEADER + r'redactPatterns = ["\d+"]', "not valid TOML", "single quotes"),
        (HEADER + "enabled = true\nenabled = false\n", "not valid TOML", "only one"),
        ("", "the file is empty", "canvasd init"),
        ("\ufeff\n# all gone\n", "the file is empty", "canvasd init"),
    ],
)
def test_a_mistake_elsewhere_is_named_with_its_fix(path, text, key, fix):
    [problem] = problems(path, text)
    assert problem.startswith(key)
    assert fix in problem


def test_every_mistake_is_reported_at_once(path):
    text = EVERY_KEY.replace("stateDir", "statedir").replace("64\n", "65\n").replace("out/", "../")
    found = problems(path, text.replace("ACME-", "ACME(").replace('"chat"', '"chats"').replace("keepDays", "keepDay"))
    keys = {problem.partition(":")[0].rpartition(".")[2] for problem in found}
    assert keys == {"statedir", "minMessages", "outputDir", "redactPatterns[1]", "host", "keepDay"}


def test_a_bad_redaction_pattern_is_not_repeated(path):
    assert "hunter2" not in "".join(problems(path, HEADER + "redactPatterns = ['hunter2(', '(?P=hunter2)']"))


def test_a_missing_file_and_a_folder_are_told_apart(path):
    with pytest.raises(ConfigError, match="canvasd init"):
        config.load(path)
    with pytest.raises(ConfigError, match="is a folder"):
        config.load(path.parent)


def test_the_example_is_what_init_writes_and_changes_no_default(home):
    state_dir = home / ".openclaw"
    assert EXAMPLE.read_text(encoding="utf-8") == render(state_dir, [Source("openclaw", state_dir)], {})
    got = config.load(EXAMPLE)
    assert (got.enabled, got.policy, got.retention, got.warnings) == (False, Policy(), Retention(), ())


def test_the_example_still_loads_with_every_key_uncommented(path):
    text = re.sub(r"(?m)^# (?=\w+ = |\[)", "", EXAMPLE.read_text(encoding="utf-8"))
    assert len(loaded(path, text).sources) == 2
    document = tomllib.loads(text)
    assert set(document) == set(FIELDS[""])
    assert set(document["symbolicCanvas"]["autoBuild"]) == set(FIELDS["symbolicCanvas.autoBuild"])


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "config.md").read_text(encoding="utf-8")
    keys = ["stateDir", *FIELDS["symbolicCanvas.autoBuild"], *FIELDS["sources"]]
    assert [key for key in keys if f"`{key}`" not in manual] == []


SOURCE = '[[sources]]\nhost = "chat"\npath = "x"\n'


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize(
    "layout",
    [
        f"# enabled = true\n{HEADER}  enabled\t=@   # not enabled = false\n",
        "symbolicCanvas.autoBuild.enabled = @\n",
        "[symbolicCanvas]\nautoBuild = {maxNodes=8,'enabled'=@}\n",
        'symbolicCanvas = { autoBuild = { exclude = ["enabled = true"], enabled = @ } }\n',
        f"{SOURCE}{HEADER}enabled = @\n{SOURCE}",
        f'{SOURCE}enabled = true\n{HEADER}maxNodes = nan\ntriggerMode = "oops"\nenabled = @\n',
    ],
)
def test_the_switch_changes_one_word_and_no_other_byte(path, layout, how):
    on, off = (SAVED_AS[how](layout.replace("@", word)) for word in ("true", "false"))
    path.write_bytes(on)
    assert (set_enabled(path, True), path.read_bytes()) == (False, on)
    assert (set_enabled(path, False), path.read_bytes()) == (True, off)
    assert (set_enabled(path, True), path.read_bytes()) == (True, on)


@pytest.mark.parametrize("how", ["utf-8", "bom", "notepad-unicode"])
@pytest.mark.parametrize(
    "layout",
    [
        "[symbolicCanvas.autoBuild] # mine<\nenabled = true>\n# enabled = false\n",
        "[ symbolicCanvas . 'autoBuild' ]<\nenabled = true>\n",
        "<symbolicCanvas.autoBuild.enabled = true\n>symbolicCanvas.autoBuild.maxNodes = 8\n",
        "[symbolicCanvas]\n<autoBuild.enabled = true\n>autoBuild.maxNodes = 8\n",
        "[symbolicCanvas]\nautoBuild = {< enabled = true,> maxNodes = 8 }\n",
        "symbolicCanvas = {< autoBuild.enabled = true >}\n",
        f"{SOURCE}<\n{HEADER}enabled = true\n>",
        f'# a\nstateDir = "x"<\n\n{HEADER}enabled = true\n>',
    ],
)
def test_an_absent_switch_is_added(path, layout, how):
    path.write_bytes(SAVED_AS[how](re.sub("<[^>]*>", "", layout)))
    assert set_enabled(path, True)
    assert path.read_bytes() == SAVED_AS[how](re.sub("[<>]", "", layout))
    assert config.load(path).enabled


def test_the_switch_keeps_a_link_and_the_mode_and_replaces_the_file_whole(path, tmp_path):
    target = tmp_path / "dotfiles.toml"
    target.write_text(HEADER + "enabled = true\n")
    target.chmod(0o640)
    path.symlink_to(target)

    with target.open() as earlier_reader:
        set_enabled(path, False)
        assert earlier_reader.read() == HEADER + "enabled = true\n"

    assert path.is_symlink()
    assert not config.load(target).enabled
    assert target.stat().st_mode & 0o777 == 0o640
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["dotfiles.toml", "etc"]


@pytest.mark.parametrize("value", ["true", '"true"', "True"])
@pytest.mark.parametrize("rest", ["", "triggerMode = always\n"])
def test_disable_outlasts_a_typo(path, value, rest):
    path.write_text(f"{HEADER}# enabled = true\nenabled = {value}\n{rest}")
    assert set_enabled(path, False)
    assert path.read_text() == f"{HEADER}# enabled = true\nenabled = false\n{rest}"


@pytest.mark.parametrize("text", [HEADER + "enabled = false\nmaxNodes =\n", "symbolicCanvas = 3\n"])
def test_a_file_that_cannot_be_enabled_is_left_alone(path, text):
    path.write_text(text)
    with pytest.raises(ConfigError):
        set_enabled(path, True)
    assert path.read_text() == text


def test_the_switch_does_not_invent_a_file(path):
    with pytest.raises(ConfigError, match="canvasd init"):
        set_enabled(path, True)
    assert not path.exists()


def test_only_an_ordinary_file_is_ever_replaced(path, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    path.symlink_to(tmp_path / "pipe")
    with pytest.raises(ConfigError, match="not an ordinary file"):
        write_atomically(path, b"")
    assert path.is_fifo()
