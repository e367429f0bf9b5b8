import pytest
from hypothesis import given
from hypothesis import strategies as st

from canvasd.prose.items import open_items
from canvasd.prose.prompts import request_in, rules_in


def constraints(prompt):
    return list(rules_in(prompt))


def items(reply):
    return [f"{item.kind}: {item.text}" for item in open_items(reply)]


def test_a_handoff_with_headings():
    reply = """## Done
- Upgraded the ORM

## Open items
- Run the **dedupe** before migration `0042`
  - it takes about an hour
- ~~Pin the driver~~
- [x] Tell the team
- Backfill is blocked on replica access

**Blocked:**

1. [Vendor key](https://example.com/keys)

### 🚀 Next steps
Deploy to staging.

Let me know if you want more.

## Notes
- The driver is new
"""
    assert items(reply) == [
        "open: Run the dedupe before migration 0042",
        "open: Backfill is blocked on replica access",
        "blocked: Vendor key",
        "next: Deploy to staging",
    ]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Done: a. Open: fix b; fix c. Next step: ship.", ["open: fix b", "open: fix c", "next: ship"]),
        ("Handoff: Done: a. Blocked: the key", ["blocked: the key"]),
        ("Handoff. Done: a; open: fix b; next: ship", ["open: fix b", "next: ship"]),
        ("- **Next:** rerun `a_b_c`\n- **Done:** the rest", ["next: rerun a_b_c"]),
        ("- Open:\n  - one thing\n  - another\n- Done:\n  - this", ["open: one thing", "open: another"]),
        ("Open:\n- one thing\nDone:\n- this", ["open: one thing"]),
        ("Open:\nfix a\nfix b\n\nThanks.", ["open: fix a", "open: fix b"]),
        ("Two things are left:\n1. Docs\n2. Release", ["open: Docs", "open: Release"]),
        ("- [x] Code\n- [ ] Docs", ["open: Docs"]),
        ("| Task | Status |\n|-|-|\n| A | ✅ |\n| B | Pending |\n| C | ⛔ Blocked |", ["open: B", "blocked: C"]),
        ("It works. Still need to add an index.", ["open: Still need to add an index"]),
        ("The import is blocked on the key.", ["blocked: The import is blocked on the key"]),
        ("Blocked on replica access.", ["blocked: Blocked on replica access"]),
        ("I haven't updated the docs yet.", ["open: I haven't updated the docs yet"]),
        ("Open: no index on orders yet", ["open: no index on orders yet"]),
        ("已完成登入。待辦：補測試；更新文件。下一步：部署", ["open: 補測試", "open: 更新文件", "next: 部署"]),
        ("## 遗留问题\n1、缓存未失效\n## 阻塞\n- 等待审批", ["open: 缓存未失效", "blocked: 等待审批"]),
        ("The PR was opened, but still needs merging.", ["open: The PR was opened, but still needs merging"]),
        ("Pushed. CI is running on the branch.", ["open: CI is running on the branch"]),
        ("Pushed; waiting for the review bot.", ["blocked: Pushed; waiting for the review bot"]),
        ("The export worker is still running.", ["open: The export worker is still running"]),
        ("Next steps:\n- Ship it\n- Consider a cache\n- Docs (optional)", ["next: Ship it"]),
        ("# Handoff\n## Recommended next steps\n- Ship it", ["next: Ship it"]),
        ("Optional next steps:\n- Tidy\n\nIt still needs a key.", ["open: It still needs a key"]),
        ("迁移还没跑。", ["open: 迁移还没跑"]),
    ],
)
def test_items(reply, expected):
    assert items(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Open: none",
        "**Blockers:** None at the moment.",
        "## Next steps\nNothing left to do.",
        "## Remaining\n- N/A",
        "待辦：無",
        "```\nTODO: fix\n- [ ] this\n```",
        "> Next: quoted",
        "Let me know if you still need the script.",
        "如果還需要調整，請告訴我。",
        "The job is no longer blocked on the lock.",
        "Requests from other origins are blocked by CORS.",
        "Open the file and look.",
        "Next.js: upgraded to 15",
        "## Open source licences\n- MIT",
        "| Port | Note |\n|-|-|\n| 22 | open |",
        "Remaining: 0",
        "It works.\n## Suggested next steps\n- Add a cache",
        "## Next steps (optional)\n- Add a cache",
        "## Next steps\nThese are all optional:\n1. Add a cache",
        "## Findings\n- A race\n## Blocking\n- The lock is never released\n## Open questions\n- Why two queues",
        "The dev server is still running on port 3000.",
        "It retries if the order is not yet paid.",
        "It lists the orders that haven't been paid yet.",
        "The warning is stale (the editor hasn't caught up yet).",
        "The thread is waiting for the lock.",
        "Next up: which colour do you want?",
    ],
)
def test_no_items(reply):
    assert items(reply) == []


def test_items_are_capped():
    assert len(open_items("".join(f"- [ ] job {n}\n" for n in range(900)))) == 200


def test_the_end_of_a_long_reply_is_read():
    assert items("```\n" + "Open: code\n" * 20_000 + "```\nNext: ship") == ["next: ship"]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Upgrade it. Never touch the production database.", ["Never touch the production database"]),
        ("Upgrade it and never touch the production database", ["never touch the production database"]),
        ("Speed up parsing without changing the public API.", ["without changing the public API"]),
        ("Fix the test, but don't edit `conftest.py`", ["don't edit conftest.py"]),
        ("If it fails, do not retry.", ["If it fails, do not retry"]),
        ("Rules:\n- No new dependencies\n- Keep the CLI unchanged", ["No new dependencies", "Keep the CLI unchanged"]),
        ("The output must stay valid JSON.", ["The output must stay valid JSON"]),
        ("Do **not** touch the `prod` database.", ["Do not touch the prod database"]),
        ("幫我加欄位，不要改 schema。", ["不要改 schema"]),
        ("优化查询，但别动生产库", ["别动生产库"]),
        ("it doesn't work and I don't know why", []),
        ("don't know why, never seen it", []),
        ("I click it and never get a reply", []),
        ("The tests don't pass", []),
        ("ValueError: name must not be empty", []),
        ("```\n# never call this\n```\n// do not edit", []),
        ('It prints "do not run as root"', []),
        ("要不要改 schema？特别改了什么", []),
    ],
)
def test_constraints(prompt, expected):
    assert constraints(prompt) == expected


PIECES = ["## ", "Open:", "Next", "- ", "[ ] ", "|", "\n", "  ", "**", "`", "```", "[", "~~", "待辦：", "never ", ". "]
PIECES += ["still need ", "a", ":", "“", "不", "_a ", "without changing ", "ok "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_any_text_gives_tidy_results(text):
    texts = [item.text for item in open_items(text)] + constraints(text)
    assert all(found and "\n" not in found and len(found) <= 300 for found in texts)
    assert len(request_in(text).gist) <= 300


@pytest.mark.parametrize("piece", PIECES)
def test_huge_text_gives_small_results(piece):
    text = (piece * 600 + "\n") * 300
    assert len(open_items(text)) + len(constraints(text)) <= 2
