"""Folders and branches that say nothing about a piece of work."""

TEMPORARY = ("/tmp/", "/var/tmp/", "/var/folders/", "/private/", "/dev/")
TRUNKS = ("main", "master", "trunk", "default", "develop", "development", "dev", "staging", "production", "HEAD")


def is_scratch(path: str) -> bool:
    """Temporary files and agents' own plans and notes, which are no part of the project."""
    parts = path.split("/", 4)
    in_dot_folder = len(parts) == 5 and parts[1] in ("home", "Users") and parts[3].startswith(".")
    return path.startswith(TEMPORARY) or (in_dot_folder and ("/plans/" in path or "/memory/" in path))
