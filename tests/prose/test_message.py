import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canvasd.prose.cues import cue, data_lines
from canvasd.prose.message import BOLD, plain, whole


def lines(sentences):
    return list(dict.fromkeys(sentence.line for sentence in sentences))


def texts(markdown):
    return [line.text for line in lines(whole(markdown))]


def test_code_and_quotes_stay_out_but_an_answer_below_a_quote_does_not():
    assert texts("- a\n  ```\n  code\n  ```\n\nb\n\n    more code\n\n> quoted\nmine") == ["a", "b", "mine"]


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


def test_lines_know_their_place():
    found = lines(whole("## Plan\nOne\n\n**Left:**\n- [x] a\n  - b\n\n| Job | State |\n|-|-|\n| `c` | open |"))
    assert [(line.text, line.paragraph, line.heading, line.bullet, line.ticked, line.cells) for line in found] == [
        ("Plan", 1, 2, False, None, ()),
        ("One", 2, 0, False, None, ()),
        ("Left:", 3, BOLD, False, None, ()),
        ("a", 3, 0, True, True, ()),
        ("b", 3, 0, True, None, ()),
        ("c: open", 4, 0, False, None, ("c", "open")),
    ]


def test_every_cue_compiles_and_none_matches_just_anything():
    names = [line[3:] for line in data_lines("cues.txt") if line.startswith("== ") and line[3] != "_"]
    assert [name for name in names if (found := cue(name).search("zzz")) and found[0]] == []
