"""Real hosts against a mock model, on demand: `scripts/test --live tests/live [-k codex]`.

Needs Linux namespaces, iproute2, git and npm. Packages are fetched once; a host never runs with a network.
"""
