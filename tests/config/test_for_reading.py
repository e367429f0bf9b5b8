"""A config with mistakes, as the commands that only read see it."""

import os

import pytest
from msgspec.structs import replace

from canvasd import config
from tests.config.test_config import EVERY_KEY, HEADER
from tests.support import canvasd


@pytest.fixture
def read(tmp_path):
    def for_reading(text):
        (tmp_path / "config.toml").write_text(text, encoding="utf-8")
        return config.for_reading(tmp_path / "config.toml")

    return for_reading


def test_a_sound_file_reads_as_it_loads(read):
    got = read(EVERY_KEY)
    assert got == config.load(got.path)


def test_no_file_gives_the_defaults_and_imports_no_pydantic():
    done = canvasd("list", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "No receipts in" in done.stderr and "pydantic" not in done.stderr


def test_a_file_that_cannot_be_opened_is_an_error(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "unmounted")
    with pytest.raises(config.ConfigError):
        config.for_reading(tmp_path / "link")


@pytest.mark.parametrize(
    "typo",
    ["enable = true", 'enabled = "yes"', "colour = 1", "commandArg = ['-v']"],
)
def test_a_typo_costs_only_its_own_line(read, typo):
    text = EVERY_KEY.replace('["ship it"]', '[\n  "ship it", # mine\n]')
    sound, got = read(text.replace("enabled = true", "")), read(text.replace("enabled = true", typo))
    assert replace(got, warnings=got.warnings[1:]) == sound
    assert str(got.path) in got.warnings[0]


@pytest.mark.parametrize("entry", ['host = "emacs"\npath = "x"', 'host = "chat"', "host = 2\npath = 1"])
def test_a_bad_source_leaves_the_others(read, entry):
    assert read(f"{EVERY_KEY}[[sources]]\n{entry}").sources == read(EVERY_KEY).sources


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "exlude = ['secret*']\nredactPaterns = ['ACME']",
        HEADER + "excludeFolders = ['secret*']\nredact = ['ACME']",
        HEADER + "exclude = 'secret*'\nredact_patterns = 'ACME'",
        "exclude = ['secret*']\nredactPatterns = ['ACME']",
        "[symbolicCanvas.autobuild]\nexclude = ['secret*']\nredactPatterns = ['ACME']",
        "[[symbolicCanvas.autoBuild]]\nexclude = ['secret*']",
        HEADER + "enabled = ture",
        "[symbolicCanvas.autoBuild\nexclude = ['secret*']\nredactPatterns = ['ACME']",
        "[[sources]]\nhost = 'chat'\npath = 'x'\nexclude = ['secret*']\nredactPatterns = ['ACME']",
        HEADER + "triggerPatterns = ['a'\nexclude = ['secret*']\nredactPatterns = ['ACME']",
    ],
)
def test_what_is_not_toml_or_misplaces_a_privacy_key_is_refused(read, text):
    with pytest.raises(config.ConfigError, match=r"config\.toml"):
        read(text)


@pytest.mark.parametrize(
    "lines",
    [
        "exclude = [secret*]",
        "exclude = ['a', 2]",
        "exclude ['a']",
        "exclude = ['a']\nexclude = ['b']",
        "exclude = [\n'a'\n'b'\n]",
        "exclude = ['a']\n'b',\n]",
        "exlude = [“a”]",
        "ignore = ['a']",
        "maxNodes = 9 exclude = ['a']",
        "redactPatterns = ['ACME(']",
        'redactPatterns = ["ACME-\\d+"]',
        "redactPatterns = ['ACME'",
    ],
)
def test_a_privacy_key_that_cannot_be_used_is_refused(read, lines):
    with pytest.raises(config.ConfigError, match=r"config\.toml"):
        read(HEADER + lines)


def test_a_bad_value_elsewhere_leaves_the_privacy_keys_in_force(read):
    got = read(HEADER + "exclude = ['a']\nredactPatterns = ['b']\nmaxNodes = 'many'")
    assert (got.policy.exclude, got.policy.redact_patterns, len(got.warnings)) == (("a",), ("b",), 1)


@pytest.mark.parametrize("command", ["digest", "list", "show", "brief", "verify", "mcp"])
def test_every_reading_command_refuses_what_is_not_toml(tmp_path, command):
    (tmp_path / "config.toml").write_text(HEADER + "enabled = ture")
    done = canvasd("--config", tmp_path / "config.toml", command, expect=2, input="")
    assert "config.toml: not valid TOML" in done.stderr and "write true or false" in done.stderr and not done.stdout
