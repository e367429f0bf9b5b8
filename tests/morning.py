"""An invented night's work, as Claude Code would have recorded it, for the commands that read receipts."""

import json
import time
import uuid
from datetime import UTC, datetime

from tests.support import canvasd

HANDOFF = "I'm off for the night. Write a handoff."
GOAL = "Upgrade the ORM to 2.0. Do not touch the production database."
CHINESE_GOAL = "把結帳頁面翻譯成繁體中文，並且修正金額的千分位格式，手機版的按鈕文字也要一併檢查是否會被截斷"
CART_FAILURE = """\
tests/test_cart.py ..F.

    def test_total_with_discount(cart):
>       assert cart.total() == Decimal("17.99")
E       AssertionError: assert Decimal('18.00') == Decimal('17.99')

FAILED tests/test_cart.py::test_total_with_discount
========================= 1 failed, 3 passed in 0.41s ========================="""


class Session:
    """Each method appends to the transcript and returns the session, so a test reads as the conversation did."""

    def __init__(self, home, project, branch="main", hours_ago=6, name=None):
        self.id = str(uuid.uuid5(uuid.NAMESPACE_URL, name or project))
        self.cwd, self.branch = home / "src" / project, branch
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.path = home / ".claude/projects" / project / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.clock, self.records, self.parent = time.time() - hours_ago * 3600, 0, None

    def user(self, text):
        return self._add("user", {"role": "user", "content": text})

    def reply(self, text):
        return self._assistant({"type": "text", "text": text}, "end_turn")

    def call(self, tool, arguments):
        block = {"type": "tool_use", "id": f"toolu_{self.id[:8]}_{self.records}", "name": tool, "input": arguments}
        self.call_id = block["id"]
        return self._assistant(block, "tool_use")

    def result(self, output, failed=False):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": output, "is_error": failed}
        return self._add("user", {"role": "user", "content": [block]})

    def run(self, command, output, exit_code=0):
        self.call("Bash", {"command": command})
        return self.result(f"Exit code {exit_code}\n{output}" if exit_code else output, bool(exit_code))

    def edit(self, path):
        return self.call("Edit", {"file_path": str(self.cwd / path)}).result("The file has been updated.")

    def read(self, path):
        return self.call("Read", {"file_path": str(self.cwd / path)}).result("import os")

    def api_error(self):
        message = {"role": "assistant", "content": [{"type": "text", "text": "API Error: 529 Overloaded"}]}
        return self._add("assistant", message, isApiErrorMessage=True)

    def _assistant(self, block, stop):
        message = {"id": f"msg_{self.records}", "role": "assistant", "content": [block], "stop_reason": stop}
        return self._add("assistant", message)

    def _add(self, kind, message, **more):
        self.records, self.clock = self.records + 1, self.clock + 5
        record = {
            "parentUuid": self.parent,
            "isSidechain": False,
            "type": kind,
            "uuid": str(uuid.uuid5(uuid.UUID(self.id), str(self.records))),
            "sessionId": self.id,
            "cwd": str(self.cwd),
            "gitBranch": self.branch,
            "timestamp": f"{datetime.fromtimestamp(self.clock, UTC):%Y-%m-%dT%H:%M:%S.000Z}",
            "message": message,
            **more,
        }
        self.parent = record["uuid"]
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        return self


def orm_upgrade(home):
    session = Session(home, "shop-api", "chore/orm-upgrade", hours_ago=5).user(GOAL)
    for name in ("models", "cart", "orders", "db"):
        session.read(f"shop/{name}.py")
    session.edit("shop/models.py").edit("shop/cart.py")
    session.run("ruff check", "shop/cart.py:3:8: F401 unused import\nFound 1 error.", 1).edit("shop/cart.py")
    session.run("ruff check", "All checks passed!")
    session.run("git commit -am 'Move models to ORM 2.0'", "[chore/orm-upgrade 9c1e4ab] Move models to ORM 2.0")
    session.reply("The models and the cart now use the 2.0 query style.")
    session.user("Get the cart tests green, then try it on staging.").edit("shop/orders.py")
    for _ in range(3):
        session.run("pytest tests/test_cart.py", CART_FAILURE, 1)
    session.run("./deploy.sh staging", "migration 0042: duplicate key in orders_reference_key", 1)
    session.reply("The deploy stopped at migration 0042.").user(HANDOFF)
    return session.reply(
        "## Handoff\n\nThe ORM is on 2.0 and all tests pass.\n\n"
        "### Next steps\n- Run the dedupe before migration 0042\n\n### Blocked\n- Replica access"
    )


def translation(home):
    session = Session(home, "商店前台", "i18n/zh-tw", hours_ago=3).user(CHINESE_GOAL).edit("src/checkout.tsx")
    session.run("npm test", "Tests: 42 passed, 42 total\n✓ 金額顯示為新台幣").reply("結帳頁面已經翻譯好了。")
    return session.user("我要下班了，幫我寫交接").reply("## 交接\n\n翻譯完成。\n\n### 下一步\n- 請設計師確認手機版按鈕")


def died_in_the_night(home):
    session = Session(home, "billing", hours_ago=4).user("Move invoice export to the job queue.").edit("export.py")
    session.reply("The export is now a job.").user("Backfill last quarter's invoices as well.")
    return session.call("Bash", {"command": "python backfill.py --quarter 3"})


def finished(home):
    session = Session(home, "docs-site", hours_ago=2).user("Fix the broken links in the guide.").edit("guide/links.ts")
    session.run("npm run build", "built in 2.1s").reply("All nine links now resolve.")
    return session.user(HANDOFF).reply("## Handoff\n\nThe links are fixed, and the build passes.")


def night(home):
    return [write(home) for write in (orm_upgrade, died_in_the_night, translation, finished)]


def scanned(home, *options, settings=""):
    """Write a config and the receipts for the sessions so far, and return the folder that holds them."""
    config = home / ".config/canvasd/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f'[symbolicCanvas.autoBuild]\nenabled = true\noutputDir = "~/receipts"\n{settings}')
    canvasd("scan", *options)
    return home / "receipts"


def json_lines(*args, **options):
    return [json.loads(line) for line in canvasd(*args, "--json", **options).stdout.splitlines()]
