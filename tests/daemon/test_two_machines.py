"""Another machine's transcripts, copied by the real rsync while the real daemon runs."""

import html
import json
import shutil
import subprocess

import pytest

from tests.morning import json_lines, night
from tests.needs import alerts, keep_alerts, question
from tests.rig import EVERY_RUN, Rig, lines
from tests.samples import Claude, append, write
from tests.support import canvasd, require
from tests.watch_process import Watch, eventually


def mirror_rig(root, folder):
    rig = Rig(root, [], settleMs=0, **EVERY_RUN)
    rig.replace_config(
        f'{rig.config.read_text()}[[sources]]\nhost = "claude-code"\npath = "{folder}"\nmachine = "server"\n'
    )
    return rig


def job(number):
    return Claude.run(f"please do job {number}", f"That was number {number}. " + "So it goes. " * 200)


@pytest.mark.parametrize("flags", [[], ["--inplace"], ["--delay-updates"], ["--append-verify"]], ids=str)
def test_files_that_come_whole_late_or_half_copied_give_each_receipt_once(tmp_path, flags):
    require(shutil.which("rsync"), "rsync")
    server, rig = tmp_path / "server/projects/shop", mirror_rig(tmp_path, tmp_path / "mirror")
    rsync = ["rsync", "-a", "--partial", *flags, f"{tmp_path}/server/", f"{tmp_path}/mirror/"]

    def copy_and_expect(count):
        subprocess.run(rsync, check=True)
        eventually(lambda: len(rig.numbers()) >= count, f"{count} receipts")

    with Watch(rig) as watch:
        late = job(6)
        write(server / "a.jsonl", job(1))
        copy_and_expect(1)

        third = lines(job(3))
        append(server / "a.jsonl", lines(job(2)) + third[: len(third) // 2])  # the agent is in the middle of a line
        copy_and_expect(2)
        append(server / "a.jsonl", third[len(third) // 2 :])
        copy_and_expect(3)

        padding = [Claude.record("system", subtype="informational", content="x" * 1000) for _ in range(2000)]
        append(server / "a.jsonl", job(4) + padding + job(5))
        with subprocess.Popen([*rsync, "--bwlimit=500"], stderr=subprocess.DEVNULL) as slow:
            eventually(lambda: any(each.stat().st_size > 200_000 for each in (tmp_path / "mirror").rglob("*a.jsonl*")))
            slow.terminate()  # the connection drops
        assert 5 not in rig.numbers()
        write(server / "b.jsonl", late)
        copy_and_expect(6)

        subprocess.run([*rsync, "--ignore-times"], check=True)
        append(server / "a.jsonl", job(7))
        copy_and_expect(7)
        assert watch.stop() == 0
    assert rig.numbers() == [1, 2, 3, 4, 5, 6, 7] and {each["machine"] for each in rig.receipts()} == {"server"}


def test_a_question_that_is_copied_again_whole_or_in_half_alerts_once(tmp_path):
    require(shutil.which("rsync"), "rsync")
    server, mirror = tmp_path / "server", tmp_path / "mirror"
    rig = Rig(tmp_path, [("chat", mirror)], **EVERY_RUN)
    keep_alerts(rig, on=["waiting"])
    rsync = ["rsync", "-a", "--partial", "--ignore-times", f"{server}/", f"{mirror}/"]

    def alerted():
        return [entry["session_id"] for alert in alerts(rig) for entry in json.loads(alert["JSON"])]

    def ask_and_copy(name, before=()):
        write(server / f"{name}.jsonl", [*before, *question()])
        subprocess.run(rsync, check=True)
        eventually(lambda: name in alerted(), f"an alert for {name}")

    with Watch(rig) as watch:
        ask_and_copy("first", [{"role": "system", "content": "x" * 1000}] * 2000)
        ask_and_copy("second")  # which copies the first again, whole

        whole = (mirror / "first.jsonl").stat().st_size
        with subprocess.Popen([*rsync, "--bwlimit=500"], stderr=subprocess.DEVNULL) as slow:
            eventually(lambda: any(200_000 < each.stat().st_size < whole for each in mirror.glob("*first.jsonl*")))
            slow.terminate()
        eventually(lambda: (mirror / "first.jsonl").stat().st_size < whole, "the half copy")
        write(mirror / "third.jsonl", question())
        eventually(lambda: "third" in alerted(), "a look while the first question is missing")

        ask_and_copy("fourth")
        assert watch.stop() == 0
    assert alerted() == ["first", "second", "third", "fourth"]


def test_the_machine_is_named_wherever_a_task_would_be_resumed(tmp_path, home):
    died = night(home)[1]
    rig = mirror_rig(tmp_path, home / ".claude")
    write(tmp_path / "own/s.jsonl", [{"role": "user", "content": "a job of this machine's"}])
    rig.replace_config(f'{rig.config.read_text()}[[sources]]\nhost = "chat"\npath = "own"\n')

    machines = {entry["host"]: entry["machine"] for entry in json_lines("--config", rig.config, "digest")}
    assert machines == {"claude-code": "server", "chat": None}
    for view in (["digest"], ["digest", "--html", "-"], ["show", "--session", died.id]):
        shown = html.unescape(canvasd("--config", rig.config, *view).stdout)
        assert f"on server: cd {home}/src/billing && claude --resume {died.id}" in shown
    canvasd("--config", rig.config, "scan")
    assert all("on server: cd " in file.read_text() for file in rig.out.glob("*/summary.txt"))
