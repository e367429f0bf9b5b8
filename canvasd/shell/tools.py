"""The tables of known checkers, and the names that projects give their own checks."""

import re

from canvasd.model.checks import CheckKind

# Each name is a program, alone or with the words that must follow it.
_TOOLS: dict[CheckKind, str] = {
    "test": """pytest, unittest, nose2, nosetests, doctest, behave, tox, nox, hatch test, django-admin test,
        manage.py test, jest, vitest, mocha, ava, tap, jasmine, karma start, playwright test, cypress run, bun test,
        deno test, ng test, react-scripts test, cargo test, cargo nextest, cargo tarpaulin, cargo llvm-cov,
        cargo miri test, go test, gotestsum, ginkgo, dotnet test, rspec, cucumber, rails test, phpunit, pest, behat,
        artisan test, codecept run, swift test, mix test, rebar3 eunit, rebar3 ct, dart test, flutter test, ctest,
        meson test, bazel test, buck2 test, zig test, zig build test, stack test, cabal test, dune test, dune runtest,
        lein test, bats, prove, busted, forge test, hardhat test, terraform test, helm test, molecule test, dbt test""",
    "build": """pyproject-build, uv build, poetry build, hatch build, pdm build, maturin build, setup.py build,
        sphinx-build, mkdocs build, vite build, next build, nuxt build, astro build, ng build, react-scripts build,
        webpack, rollup, esbuild, tsup, parcel build, bun build, deno compile, cargo build, rustc, wasm-pack build,
        go build, javac, kotlinc, dotnet build, dotnet publish, msbuild, gem build, jekyll build, swift build, swiftc,
        mix compile, rebar3 compile, dart compile, flutter build, gcc, g++, cc, c++, clang, clang++, meson compile,
        bazel build, buck2 build, zig build, stack build, cabal build, dune build, nix build, forge build,
        docker build, docker buildx build, docker-compose build, podman build, latexmk, pdflatex, dbt build""",
    "lint": """ruff, ruff check, ruff format, flake8, pylint, pycodestyle, pyflakes, bandit, black, isort, lint-imports,
        pre-commit run, manage.py check, eslint, oxlint, stylelint, prettier, biome check, biome lint, biome ci,
        next lint, ng lint, deno lint, deno fmt, cargo clippy, cargo fmt, rustfmt, go vet, gofmt, golangci-lint run,
        staticcheck, ktlint, detekt, checkstyle, dotnet format, rubocop, standardrb, brakeman, phpcs, pint, swiftlint,
        mix credo, mix format, dart analyze, dart format, flutter analyze, clang-tidy, clang-format, cppcheck,
        shellcheck, hadolint, yamllint, actionlint, markdownlint, markdownlint-cli2, ansible-lint, sqlfluff lint,
        buf lint, semgrep, terraform validate, terraform fmt, tflint, helm lint, kubeconform, luacheck""",
    "typecheck": """mypy, dmypy run, pyright, basedpyright, pytype, pyre check, ty check, pyrefly check, tsc, tsgo,
        vue-tsc, svelte-check, astro check, flow check, deno check, cargo check, srb tc, steep check, phpstan, psalm,
        mix dialyzer""",
    "deploy": """terraform apply, terragrunt apply, pulumi up, cdk deploy, sam deploy, serverless deploy, sls deploy,
        kubectl apply, kubectl rollout status, helm install, helm upgrade, skaffold run, argocd app sync,
        ansible-playbook, docker stack deploy, fly deploy, flyctl deploy, vercel deploy, netlify deploy,
        wrangler deploy, wrangler pages deploy, firebase deploy, railway up, kamal deploy, eb deploy,
        gcloud run deploy, gcloud app deploy, gcloud functions deploy, aws cloudformation deploy, az webapp deploy""",
}
KINDS: dict[str, CheckKind] = {name.strip(): kind for kind, names in _TOOLS.items() for name in names.split(",")}
PROGRAMS = frozenset(name.split()[0] for name in KINDS)

SAME_TOOL = {"ruff": "ruff check", "cargo nextest": "cargo test", "flyctl deploy": "fly deploy", "gotestsum": "go test"}
# These only rewrite files, unless a flag asks them to check.
FORMATTERS = frozenset(
    {"ruff format", "black", "isort", "prettier", "deno fmt", "cargo fmt", "rustfmt", "gofmt", "dotnet format"}
    | {"mix format", "dart format", "clang-format", "terraform fmt", "pint"}
)
CHECK_FLAGS = frozenset(
    {"--check", "-check", "--check-only", "--check-formatted", "--verify-no-changes", "--set-exit-if-changed"}
    | {"--diff", "--dry-run", "--test"}
)
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "composer"})
TASK_RUNNERS = frozenset(
    {"make", "just", "task", "rake", "mage", "invoke", "poe", "ninja", "turbo", "nx", "lerna", "mise", "fastlane"}
    | {"gradle", "mvn", "sbt", "ant", "xcodebuild", "cap"}
)
INTERPRETERS = frozenset({"python", "node", "tsx", "ts-node", "ruby", "php", "perl", "bash", "sh", "zsh", "pwsh"})

_NAMES: dict[CheckKind, str] = {
    "deploy": "deploy redeploy",
    "typecheck": "typecheck typechecks types tsc mypy pyright typing",
    "lint": "lint linter eslint clippy vet ruff flake8 rubocop checkstyle ktlint detekt spotless analyze",
    "test": "test tests spec specs e2e unittest unittests pytest runtests smoke coverage jest vitest",
    "build": "build rebuild compile assemble",
}
_KIND_OF_WORD = {word: kind for kind, words in _NAMES.items() for word in words.split()}
_NOT_A_CHECK = frozenset(
    {"watch", "dev", "serve", "server", "start", "clean", "setup", "install", "generate", "gen", "create", "seed"}
    | {"update", "fix", "open", "show", "list", "add", "new", "init", "make", "data", "utils", "helpers", "apply"}
    | {"logs", "status", "config", "remove", "delete", "debug"}
)
_UMBRELLAS = frozenset({"check", "checks", "ci", "verify", "validate", "qa", "precommit"})
_NAME_PART = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")


def kind_of_name(name: str) -> CheckKind | None:
    """What a script or target called `test:unit`, `run_tests` or `assembleDebug` does."""
    parts = [part.lower() for part in _NAME_PART.findall(name[:80])]
    if "check" in parts:
        if "type" in parts:
            return "typecheck"
        if "format" in parts or "fmt" in parts:
            return "lint"
    kind = next((_KIND_OF_WORD[part] for part in parts if part in _KIND_OF_WORD), None)
    if kind is None:
        return None
    if kind == "build" and "deploy" in parts:
        return "deploy"
    # `lint:fix` still lints, and `deploy:dev` and `test:server` name a place.
    first = next(at for at, part in enumerate(parts) if part in _KIND_OF_WORD)
    others = {*parts[:first], *(part for part in parts[first:] if part not in ("fix", "dev", "server", "debug"))}
    return kind if _NOT_A_CHECK.isdisjoint(others) else None


def is_umbrella(name: str) -> bool:
    """Whether a name such as `check` or `ci` stands for several kinds of check."""
    return name.partition(":")[0] in _UMBRELLAS
