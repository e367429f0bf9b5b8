"""The manual's links lead somewhere, and its examples use commands and options that exist."""

import re

import click
import pytest

from canvasd.cli.root import cli
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"), *ROOT.glob("cases/*/README.md")]

pytestmark = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))


def test_links_and_anchors_resolve(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], file


def test_examples_name_real_commands_and_options(page):
    code = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text("utf-8")))
    for name, rest in re.findall(r"(?m)^canvasd (\S+)([^#\n]*)", code):
        command = cli.get_command(click.Context(cli), name)
        assert command, name
        assert set(re.findall(r"--[\w-]+", rest)) <= {option for each in command.params for option in each.opts}
