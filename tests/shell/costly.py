"""Read commands that are made to be costly, with 100 MB to spare: python -m tests.shell.costly SEED COUNT"""

import json
import random
import resource
import sys
import time
from pathlib import Path

from canvasd.shell.command import understand
from canvasd.shell.verdict import judge

PIECES = [
    *"|&;()<>{}[]$`\"'\\!=#*?~@-+/:,% \n\0é0a",
    *[
        "&&",
        "||",
        "$(",
        "${",
        "$((",
        "((",
        "[[ ",
        " ]]",
        "[ ",
        "<(",
        "<<",
        "<<A\n",
        "\nA\n",
        "<<<",
        "$'",
        "@'\n",
        "2>&1",
        " =~ ",
        ";;",
        "a=",
        "a=(",
        "$a",
        "a ",
        "f(){ ",
        "f;",
    ],
    *[
        "if ",
        "then ",
        "elif ",
        "fi",
        "do ",
        "done",
        "for a in ",
        "while ",
        "case a in ",
        "esac",
        "function ",
        "time ",
        "export ",
        "sudo ",
        "cd a;",
    ],
    *["bash -c ", "bash <<A\n", "pytest;", "git push;", "npm test &&", "gh issue create -t a;", "curl -d a x.example;"],
]
OPENINGS = ["", "echo ", "a=", "[[ ", "$(( ", "case a in ", '"', "echo ${a", "pytest ", "git commit -m "]
KNOWN = [
    "echo " + "|".join(map(str, range(12_000))),
    "cat > f <<'EOF'; wc -l f\n" + "1|a|b|c\n" * 3500 + "EOF",
    "`<<[  ]]" * 7500,
    "$(( " + "||+" * 1300,
    "".join(f"f{n}(){{ {f'f{n + 1};' * 60} }};" for n in range(5)) + "f5(){ a=1; }; f0",
    f"a='{'x ' * 200}'; f(){{ pytest {'$a$a$a$a$a$a$a$a ' * 100}; }}; " + "f;" * 200,
    f"f(){{ bash -c '{'0|' * 20_000}'; }}; " + "f;" * 200,
    'git commit -m "' + '\\"' * 90_000 + '"',
    "sudo " * 700 + "pytest",
    "cat <<A\n" + "x\n" * 5_000_000,
]


def commands(seed, count):
    yield from KNOWN
    pick = random.Random(seed)
    for _ in range(count):
        start, unit, end = ("".join(pick.choices(PIECES, k=pick.randint(*span))) for span in ((0, 2), (1, 4), (0, 2)))
        repeats = pick.choice([1000, 3900, 3900, 200_000]) // len(unit)
        yield pick.choice(OPENINGS) + start + unit * repeats + end * pick.choice([1, 1, 300])


def cost(command):
    start = time.process_time()
    judge(understand(command), False, 0, "")
    return time.process_time() - start, command[:100]


if __name__ == "__main__":
    cost("pytest; git push")  # patterns are compiled on their first use
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000,) * 2)
    seconds, command = max(map(cost, commands(int(sys.argv[1]), int(sys.argv[2]))))
    print(json.dumps({"seconds": seconds, "command": command}))
