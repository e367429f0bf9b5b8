import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canvasd.prose.text import BOLD, lines_of, plain
from canvasd.prose.vocabulary import patterns


def texts(markdown):
    return [line.text for line in lines_of(markdown)]


def test_lines_know_their_place():
    lines = lines_of("## Plan\nOne\ntwo\n\n**Left:**\n- [x] a\n  - b\n\n| Job | State |\n|-|-|\n| `c` | open |")
    assert [(line.text, line.heading, line.bullet, line.indent, line.ticked, line.cells) for line in lines] == [
        ("Plan", 2, False, 0, None, ()),
        ("One", 0, False, 0, None, ()),
        ("two", 0, False, 0, None, ()),
        ("", 0, False, 0, None, ()),
        ("Left:", BOLD, False, 0, None, ()),
        ("a", 0, True, 0, True, ()),
        ("b", 0, True, 2, None, ()),
        ("", 0, False, 0, None, ()),
        ("Job: State", 0, False, 0, None, ("Job", "State")),
        ("c: open", 0, False, 0, None, ("c", "open")),
    ]


def test_code_and_quotes_stay_out_but_an_answer_below_a_quote_does_not():
    assert texts("- a\n  ```\n  code\n  ```\n\nb\n\n    more code\n\n> quoted\nmine") == ["a", "", "b", "", "mine"]


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**a** _b_ ~~c~~ [d](https://e.example/(f))", "a b  d"),
        ("[a.py](file:///work/a.py)", "a.py"),
        ("`**a**` and snake_case_name in __init__.py", "**a** and snake_case_name in __init__.py"),
        (r"<name> in C:\.config &amp; *.py or *.js", r"<name> in C:\.config &amp; *.py or *.js"),
        ("**待辦：**補測試", "待辦：補測試"),
    ],
)
def test_inline_markup_goes_and_the_rest_stays(markdown, shown):
    assert plain(markdown) == shown


PIECES = [
    "- ",
    "1. ",
    "\n",
    "\r",
    "\r\n",
    "\x0b",
    "\u2028",
    "\x85",
    "    ",
    "\t",
    "> ",
    "|",
    "|-|",
    "#",
    "```",
    "a",
    "\0",
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_structure_gives_single_lines(markdown):
    assert not any("\n" in text or "\r" in text for text in texts(markdown))


@pytest.mark.parametrize("name", ["claims.txt", "items.txt", "requests.txt"])
def test_every_listed_pattern_compiles_and_none_matches_just_anything(name):
    words = patterns(name)
    assert [title for title in words.sources if words[title].search("zzz") and not title.startswith("_")] == []
