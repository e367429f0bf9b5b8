"""`digest --markdown` and `--until`."""

from markdown_it import MarkdownIt

from tests.morning import Session, json_lines, night
from tests.support import canvasd

LINK = "https://github.com/example/tax/pull/31"


def test_the_report_tells_by_project_what_was_shipped_done_and_left(home):
    night(home)
    session = Session(home, "tax", "fix/vat", hours_ago=100).user("Tax books at the reduced rate.").edit("rates.py")
    session.run("gh pr create --fill", LINK).reply("The pull request is open.")
    projects = {
        part.split("`")[1]: part for part in canvasd("digest", "--since", "7d", "--markdown").stdout.split("\n## ")[1:]
    }
    assert projects.keys() == {"billing", "docs-site", "shop-api", "tax", "商店前台"}
    assert f"<{LINK}>" in projects["tax"] and "**Done**" in projects["tax"] and "Needs you" not in projects["tax"]
    assert "**Needs you**" in projects["billing"] and "1 commit, no push seen" in projects["shop-api"]


def test_transcript_text_stays_text(home):
    nasty = "`` ![x](https://a.example/x.png) <img src=x> @everyone\n# [click](https://a.example) `"
    Session(home, "<b>shop").user(f"Fix {nasty}").call("Bash", {"command": f"echo '{nasty}'"}).api_error()
    inline = [
        child for token in MarkdownIt().parse(canvasd("digest", "--markdown").stdout) for child in token.children or ()
    ]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("@" in token.content or "example" in token.content for token in inline if token.type == "text")


def test_until_ends_the_window(home):
    for name, hours in (("today", 2), ("lately", 60), ("long-ago", 200)):
        Session(home, "shop", "feature", hours, name).user(f"Mend the cart {name}").reply("Mended.")

    def titles(*window):
        return [entry["title"].split()[-1] for entry in json_lines("digest", *window)]

    assert titles("--since", "7d", "--until", "1d") == titles("--until", "2d") == ["lately"]
    assert "today" not in canvasd("digest", "--since", "7d", "--until", "1d", "--markdown").stdout
    assert "later than --since" in canvasd("digest", "--since", "1d", "--until", "2d", expect=2).stderr
