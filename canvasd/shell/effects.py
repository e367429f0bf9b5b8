"""What one step does to the world: only looks, changes files, or reaches beyond the project."""

import re

from canvasd.shell import tools
from canvasd.shell.checks import is_dry_run
from canvasd.shell.steps import Step, join
from canvasd.shell.wrappers import Wrapper, after_options


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


# These set the scene, and say nothing about what a command is for.
SCENERY = _names(
    ", cd, pushd, popd, set, source, ., export, unset, true, :, exit, for, done, fi, esac, case, sleep, wait, trap, "
    "echo, printf, clear, local, nvm, shopt, ulimit"
)
SEARCHERS = _names("grep, egrep, fgrep, rg, ag, ack, zgrep, git grep, findstr")
# For these, exit code 1 is an answer ("no match", "they differ") and not a failure.
ASKERS = SEARCHERS | _names(
    "diff, cmp, test, [, [[, which, type, command, pgrep, lsof, git diff, git check-ignore, git merge-base"
)
_READERS = ASKERS | _names(
    """ls, ll, tree, cat, bat, head, tail, less, more, wc, nl, sed, awk, cut, tr, sort, uniq, column, jq, yq, find, fd,
    stat, file, du, df, pwd, whoami, id, date, uname, hostname, env, printenv, ps, free, uptime, ss, netstat, realpath,
    readlink, basename, dirname, xxd, od, hexdump, strings, md5sum, sha256sum, shasum, comm, tac, zcat, tee, man, cloc,
    journalctl, dig, nslookup, read, Get-Content, Get-ChildItem, Select-String, git status, git log, git show,
    git blame, git rev-parse, git rev-list, git ls-files, git ls-tree, git ls-remote, git describe, git shortlog,
    git reflog, git cat-file, git show-ref, docker ps, docker logs, docker images, docker inspect, docker-compose ps,
    docker-compose logs, kubectl get, kubectl describe, kubectl logs, kubectl top, helm list, helm status,
    systemctl status, systemctl is-active, npm ls, npm list, npm view, npm outdated, pip list, pip show, pip freeze,
    cargo tree, go list, go env, go version, go doc, terraform show, terraform output, terraform plan"""
)
_LISTERS = _names("git branch, git tag, git remote, git config, git stash, git worktree, git submodule")
_LISTING_WORDS = _names("list, show, status, get-url, --list, -l, --get, --contains, --merged")
_RISKY = _names(
    """git push, npm run publish, npm run release,
    git filter-branch, git filter-repo, npm publish, pnpm publish, yarn publish, npm unpublish,
    cargo publish, uv publish, poetry publish, twine upload, gem push, docker push, docker restart, docker rm,
    docker rmi, docker stop, docker kill, docker-compose down, docker-compose restart, docker-compose stop,
    kubectl delete, kubectl scale, kubectl patch, kubectl drain, kubectl create, kubectl replace, kubectl set,
    helm uninstall, helm rollback, terraform destroy, pulumi destroy, systemctl restart, systemctl stop,
    systemctl start, systemctl reload, systemctl enable, systemctl disable, pm2 restart, pm2 reload,
    supervisorctl restart, alembic upgrade, alembic downgrade, reboot, shutdown, dropdb, mkfs, shred, scp, sendmail"""
)
_RISKY_WITH = {
    "git reset": _names("--hard"),
    "git clean": _names("-f, -fd, -df, -fdx, -xfd, -xdf, -fx, --force"),
    "git branch": _names("-D"),
    "find": _names("-delete"),
    "service": _names("restart, stop, start, reload"),
    "nginx": _names("reload, stop"),
    "kubectl rollout": _names("restart, undo"),
    "docker system": _names("prune"),
    "docker volume": _names("prune, rm"),
    "redis-cli": _names("FLUSHALL, FLUSHDB, flushall, flushdb"),
    **dict.fromkeys(("gh pr", "gh issue", "gh release", "gh repo"), _names("create, merge, close, delete, comment")),
    "aws s3": _names("rm, rb, sync, mv"),
}
_HAS_SUBCOMMANDS = tools.PACKAGE_MANAGERS | _names(
    """git, gh, docker, docker-compose, podman, kubectl, helm, terraform, pulumi, systemctl, pm2, supervisorctl, cargo,
    go, dotnet, pip, uv, poetry, twine, gem, bundle, rails, mix, swift, dart, flutter, deno, alembic, aws, gcloud, az,
    brew, apt, apt-get, ruff, prisma, artisan, manage.py, bazel, fly, make, just, task, rake, gradle, mvn"""
)
_GLOBAL_OPTIONS = Wrapper(_names("-C, -c, -n, --namespace, --context, --git-dir, --work-tree, --prefix, --filter"))
_SQL_CLIENTS = _names("psql, mysql, mariadb, sqlite3, clickhouse-client, sqlcmd")
_HTTP_CLIENTS = _names("curl, http, wget, gh api")
_SENDS = _names("POST, PUT, PATCH, DELETE, -XPOST, -XPUT, -XPATCH, -XDELETE, -d, --data, --data-binary, --json, -F, -T")
_MIGRATIONS = _names("migrate, db:migrate, db:rollback, db:drop, db:reset, db:push, ecto.migrate, migrate:fresh")
_THROWAWAY = _names(
    "node_modules, dist, build, target, out, coverage, __pycache__, .venv, venv, .next, .cache, tmp, .pytest_cache, "
    ".mypy_cache, .ruff_cache"
)
_SQL_WRITE = re.compile(r"(?i)\b(?:drop|truncate|alter) (?:table|database|schema)\b|\b(?:delete from|insert into) ")
_SQL_UPDATE = re.compile(r"(?i)\bupdate \S{1,80} set ")
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b/)(\S[^\n\t]*)", re.MULTILINE)
_IN_PLACE = re.compile(r"-[nprEl0]{0,4}i|--in-place")
_SCRATCH_FOLDERS = ("/dev/", "/proc/", "/tmp/", "/var/tmp/", "/var/log/", "/var/folders/", "/private/", "logs/")
_SCRATCH_SUFFIXES = (".log", ".out", ".err", ".tmp", ".pid", ".bak")
_FILE_CHANGERS = _names("tee, sed, perl, apply_patch, patch, git apply, cp, mv, rm, touch, git mv, git rm")


def stem_of(step: Step) -> str:
    """The program with its subcommand or script: `git push`, `npm run dev`, `python tools/seed.py`."""
    program = step.program
    if program in _HAS_SUBCOMMANDS:
        rest = after_options(step.words[1:], _GLOBAL_OPTIONS)
        return " ".join([program, *rest[: 2 if rest[:1] == ["run"] else 1]])
    if program in tools.INTERPRETERS and len(step.words) > 1:
        return f"{program} {step.words[1].removeprefix('./')}"
    return program


def only_looks(step: Step, stem: str) -> bool:
    words = step.words
    if stem in _READERS:
        if stem == "find":
            runs = words[words.index("-exec") + 1 :] if "-exec" in words else ["ls"]
            return "-delete" not in words and bool(runs) and runs[0] in _READERS and "-i" not in runs
        return stem != "sed" or not any(_IN_PLACE.match(word) for word in words)
    if stem in _LISTERS:
        rest = words[words.index(stem[4:]) + 1 :]
        bare = stem != "git stash" and all(word.startswith("-") for word in rest)
        return bare or not _LISTING_WORDS.isdisjoint(rest)
    if step.program == "gh" and words[2:3] and words[2] in ("view", "list", "diff", "status", "checks"):
        return True
    return "--version" in words or "--help" in words


def files_written(step: Step, stem: str) -> list[str]:
    if not step.outputs and stem not in _FILE_CHANGERS:
        return []
    paths = [*step.outputs, *_operands_changed(step, stem)] if stem in _FILE_CHANGERS else step.outputs
    joined = (join(step.directory, path) for path in paths[:50] if path and "\n" not in path and path != "{}")
    return [path for path in joined if is_project_file(path)]


def is_project_file(path: str) -> bool:
    return bool(path) and not path.startswith(("~/.", ".git/", "$")) and not _is_scratch(path)


def _is_scratch(path: str) -> bool:
    if path in ("/tmp", "NUL") or path.startswith(_SCRATCH_FOLDERS) or path.endswith(_SCRATCH_SUFFIXES):
        return True
    return not _THROWAWAY.isdisjoint(path.split("/")[-1:] if path[0] == "/" else path.split("/"))


def _operands_changed(step: Step, stem: str) -> list[str]:
    if stem in ("apply_patch", "patch", "git apply"):
        return [path.strip() for path in _PATCHED.findall(step.body or step.words[-1])]
    words = step.words[len(stem.split()) :]
    operands = [word for word in words if word and not word.startswith("-")]
    if stem in ("sed", "perl"):
        if not any(_IN_PLACE.match(word) for word in words):
            return []
        return operands[max(1, words.count("-e")) :]  # the first operands are the scripts
    return operands[-1:] if stem in ("cp", "mv", "git mv") else operands


def is_risky(step: Step, stem: str) -> bool:
    """A restart, a migration, a destructive action or a write to somewhere else."""
    words = step.words
    if stem in _RISKY or (stem in _RISKY_WITH and not _RISKY_WITH[stem].isdisjoint(words)):
        return not is_dry_run(words)
    if stem == "rm":
        recursive = any(word.startswith("-") and "r" in word.lower() for word in words)
        paths = [join(step.directory, path) for path in _operands_changed(step, stem)]
        return recursive and not all(_is_scratch(path) for path in paths)
    if stem in _SQL_CLIENTS:
        sql = " ".join([*words, step.body[:4000]])
        return bool(_SQL_WRITE.search(sql) or _SQL_UPDATE.search(sql))
    if stem in _HTTP_CLIENTS:
        return not _SENDS.isdisjoint(words) and not any("localhost" in word or "127.0.0.1" in word for word in words)
    if stem == "rsync":
        return (":" in words[-1] or "--delete" in words) and not is_dry_run(words)
    if stem == "ssh":
        remote = " ".join(words).split()
        return any(word in ("restart", "reboot", "migrate", "rm") or "deploy." in word for word in remote)
    if stem in _READERS or step.program in SCENERY or step.program in ("git", "mkdir", "cp", "mv", "touch"):
        return False
    migrates = not _MIGRATIONS.isdisjoint(words[:4]) or stem.rpartition("/")[2].startswith("migrate.")
    return migrates and "status" not in words and "--check" not in words and not is_dry_run(words)
