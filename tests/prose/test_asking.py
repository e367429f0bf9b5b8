"""Asking always works, and only asking."""

import pytest

from canvasd.prose.asking import boundary_asked

REPLY = "The parser works. The printer does not yet."
ASKS = {
    "handoff": [
        "handoff",
        "Handoff?",
        "handoff please",
        "HANDOFF NOW",
        "hand-off pls",
        "hand off",
        "handover",
        "**handoff**",
        "/handoff",
        "/handoff focus on the printer",
        "/tools:session-handoff",
        "$handoff",
        "ok time for a handoff 🙏",
        "can I get a quick handoff note for the night shift?",
        "handoff to Mira",
        "Fix the rounding and when you're done write a handoff",
        "Don't touch the schema. Handoff.",
        "don't push, just handoff",
        "don't forget the handoff",
        "commit + handoff",
        "fix the bug -> handoff",
        "handoff to codex",
        "Write HANDOFF.md",
        "Handoff summary of the auth work please",
        "Bitte ein Handoff schreiben, ich bin morgen nicht da.",
        "请给我一个handoff",
        "I'll go on tomorrow so write a handoff",
        "back tomorrow, handoff please",
        "Bitte schreib einen Handoff für morgen.",
        "Kannst du mir ein Handoff machen?",
        "Fais-moi un handoff s'il te plaît",
        "Haz un handoff, por favor",
        "Faz o handoff agora",
        "Сделай handoff на завтра",
        "明日のためにhandoffを書いてください。",
        "handoff 작성해줘",
        "帮我写个 handoff",
        "handoff 一下",
        "交接",
    ],
    "checkpoint": [
        "checkpoint",
        "checkpoint.",
        "/checkpoint",
        "Run the suite, then checkpoint.",
        "run the tests and checkpoint",
        "Add a retry to the uploader, then checkpoint",
        "checkpoint this before we go on",
        "let's checkpoint here",
        "checkpoint please, I'll be back later",
        "Mach bitte einen Checkpoint",
        "ここでcheckpointをお願いします",
        "先存檔",
        "跑完测试后做个checkpoint",
        "After the tests, checkpoint.",
    ],
    "closure": [
        "wrap up",
        "wrap-up",
        "/wrap-up",
        "ok, wrap it up",
        "closure",
        "closeout please",
        "close out",
        "收尾吧",
    ],
    "verifier": [
        "verifier",
        "/verifier",
        "run the verifier against the spec",
        "Rebuild it, then verifier pass please",
        "跑一下 verifier",
    ],
}


def kind_of(prompt, reply=REPLY):
    return boundary_asked(prompt, reply)


@pytest.mark.parametrize(("kind", "prompt"), [(kind, prompt) for kind in ASKS for prompt in ASKS[kind]])
def test_a_request_is_a_boundary_whatever_the_reply(kind, prompt):
    assert kind_of(prompt) == kind


@pytest.mark.parametrize("reply", ["Verifier: PASS", "FAIL", "Verifier: not passing. Shall I fix it?", "合格です。"])
def test_any_verdict_answers_the_verifier(reply):
    assert kind_of("verifier", reply) == "verifier"


@pytest.mark.parametrize(
    "prompt",
    [
        "no handoff",
        "handoff? no, not yet",
        "train it and save a checkpoint",
        "title: Handoff",
        "Implement pause, resume and checkpoint",
        "write a closure",
        "Bitte den Checkpoint löschen",
        "Bitte schreib eine Closure",
        "closureを使って書いてください",
        "Wenn die Tests laufen, bitte ein Handoff",
        "no checkpoint yet, keep going",
        "don't wrap up",
        "don't commit and checkpoint",
        "we'll do the handoff later",
        "handoff later",
        "tomorrow, write a handoff",
        "if it fails again, checkpoint",
        "checkpoint every 500 steps",
        "load the checkpoint",
        "the checkpoint is corrupt",
        "fix the handoff",
        "read the handoff",
        "great handoff",
        "what is a closure?",
        "use a closure",
        "make it a closure",
        "write a closure that counts calls",
        "explain scope and closure",
        "add support for resume and checkpoint",
        "wrap up the leftovers in foil",
        "the verifier rejects my token",
        "/resume-handoff",
        "/handoff/notes.txt is missing",
        'translate "handoff please"',
        "rename it to `checkpoint`",
        "Why this?\n```\ncheckpoint\n```",
        "> handoff please\n\nwho wrote that?",
        "Was ist ein Handoff?",
        "Bitte noch keinen Handoff schreiben",
        "Den Handoff machen wir später",
        "Lade bitte das Checkpoint vom Modell",
        "Der Checkpoint ist zu groß",
        "handoffとは何ですか",
        "handoffはまだ書かないでください",
        "checkpointが壊れています",
        "不要handoff",
        "checkpoint 太大了",
        "fix the handoff screen in the café app",
    ],
)
def test_the_word_alone_is_no_request(prompt):
    assert kind_of(prompt) is None


@pytest.mark.parametrize(
    "reply", ["Who is it for?", "I won't write a handoff until the import ends.", "I've spawned an agent to write it."]
)
def test_a_request_that_is_put_off_is_no_boundary(reply):
    assert kind_of("handoff", reply) is None


def test_work_that_is_still_running_does_not_put_off_its_checkpoint():
    assert kind_of("checkpoint", "The build is running; waiting on CI.") == "checkpoint"
    assert kind_of("verifier", "The verifier is running.") is None


def test_the_reply_tells_whether_a_condition_was_met():
    prompt = "Once the tests pass, handoff."
    assert kind_of(prompt, "Handoff: the tests pass, and the printer is next.") == "handoff"
    assert kind_of(prompt, "Two still fail. I'll write the handoff after that.") is None
