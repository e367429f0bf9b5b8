"""What one step does to the world: only looks, changes files, or reaches beyond the project."""

import re

from canvasd.shell.arguments import is_dry_run
from canvasd.shell.places import join
from canvasd.shell.steps import Step
from canvasd.shell.tables import CHECKS, EFFECTS
from canvasd.shell.wrappers import after_options

ASKERS = EFFECTS.searchers | EFFECTS.askers
_READERS = ASKERS | EFFECTS.readers
_VAGUE_NAMES = frozenset({"", "app", "check", "cli", "fix", "index", "main", "run", "script", "test", "tmp"})
_SQL_WRITE = re.compile(r"(?i)\b(?:drop|truncate|alter) (?:table|database|schema)\b|\b(?:delete from|insert into) ")
_SQL_UPDATE = re.compile(r"(?i)\bupdate \S{1,80} set ")
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b/)(\S[^\n\t]*)", re.MULTILINE)
_IN_PLACE = re.compile(r"-[nprEl0]{0,4}i|--in-place")


def is_named_in(request: str, stem: str, text: str) -> bool:
    """Whether a user's request names the command that has this stem and text."""
    program, *rest = stem.split() or [""]
    if stem in EFFECTS.probes or stem in _READERS or not program or "".join(rest).startswith(("-", "/tmp/")):
        return False
    script = (rest[0] if program in CHECKS.interpreters and rest else program).rpartition("/")[2]
    if "." in script:  # `backup.sh`, or "the backup"
        name = script.rpartition(".")[0]
        phrase = [script] if name.lower() in _VAGUE_NAMES else re.split(r"[-_]", name)
    elif rest:
        by_verb = rest[-1] in EFFECTS.asked_by_verb or len(rest) > 1 or program in CHECKS.task_runners
        phrase = rest[-1:] if by_verb else stem.replace("-", " ").split()
    else:
        words = text.partition(program)[2].split()
        phrase = [program, *(word for word in words[:1] if word.isalpha())]
    pattern = r"[\W_]{1,3}".join(map(re.escape, phrase))
    return bool(re.search(rf"(?<![\w-]){pattern}(?![\w-])", request, re.IGNORECASE | re.ASCII))


def only_looks(step: Step) -> bool:
    words, stem = step.words, step.stem
    if stem in _READERS:
        if stem == "find":
            runs = words[words.index("-exec") + 1 :] if "-exec" in words else ["ls"]
            return "-delete" not in words and bool(runs) and runs[0] in _READERS and "-i" not in runs
        return stem != "sed" or not any(_IN_PLACE.match(word) for word in words)
    if stem in EFFECTS.listers:
        rest = after_options(words[1:], EFFECTS.global_options)[1:]
        bare = stem != "git stash" and all(word.startswith("-") for word in rest)
        return bare or not EFFECTS.listing_words.isdisjoint(rest)
    if step.program == "gh" and words[2:3] and words[2] in ("view", "list", "diff", "status", "checks"):
        return True
    return "--version" in words or "--help" in words


def files_written(step: Step) -> list[str]:
    paths = [*step.outputs, *_operands_changed(step)] if step.stem in EFFECTS.file_changers else step.outputs
    joined = (join(step.directory, path) for path in paths[:50] if path and "\n" not in path and path != "{}")
    return [path for path in joined if is_project_file(path)]


def is_project_file(path: str) -> bool:
    return bool(path) and not path.startswith(("~/.", ".git/", "$")) and not _is_scratch(path)


def _is_scratch(path: str) -> bool:
    if path in ("/tmp", "NUL") or path.startswith(EFFECTS.scratch_folders) or path.endswith(EFFECTS.scratch_suffixes):
        return True
    return not EFFECTS.throwaway_folders.isdisjoint(path.split("/")[-1:] if path[0] == "/" else path.split("/"))


def _operands_changed(step: Step) -> list[str]:
    if (stem := step.stem) in ("apply_patch", "patch", "git apply"):
        return [path.strip() for path in _PATCHED.findall(step.body or step.words[-1])]
    words = step.words[len(stem.split()) :]
    operands = [word for word in words if word and not word.startswith("-")]
    if stem in ("sed", "perl"):
        scripts = max(1, words.count("-e"))  # they are the first operands
        return operands[scripts:] if any(map(_IN_PLACE.match, words)) else []
    return operands[-1:] if stem in ("cp", "mv", "git mv") else operands


def is_risky(step: Step) -> bool:
    """A restart, a migration, a destructive action or a write to somewhere else."""
    words, stem = step.words, step.stem
    if stem in EFFECTS.risky or any(word in EFFECTS.risky_with.get(stem, ()) for word in words):
        return not is_dry_run(words)
    if stem == "rm":
        recursive = any(word.startswith("-") and "r" in word.lower() for word in words)
        paths = [join(step.directory, path) for path in _operands_changed(step)]
        return recursive and not all(_is_scratch(path) for path in paths)
    if stem in EFFECTS.sql_clients:
        sql = " ".join([*words, step.body[:4000]])
        return bool(_SQL_WRITE.search(sql) or _SQL_UPDATE.search(sql))
    if stem == "rsync":
        return (":" in words[-1] or "--delete" in words) and not is_dry_run(words)
    if stem == "ssh":
        remote = " ".join(words).split()
        return any(word in ("restart", "reboot", "migrate", "rm") or "deploy." in word for word in remote)
    if stem in _READERS or step.program in EFFECTS.scenery or step.program in ("git", "mkdir", "cp", "mv", "touch"):
        return False
    migrates = not EFFECTS.migrations.isdisjoint(words[:4]) or stem.rpartition("/")[2].startswith("migrate.")
    return migrates and "status" not in words and "--check" not in words and not is_dry_run(words)
