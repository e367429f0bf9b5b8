"""Errors that are the input's fault. Any other exception is a bug of ours."""


class UserError(Exception):
    """Bad usage, input or config. The message names the file, the cause and the fix; the command exits 2."""


class StoreError(Exception):
    """A host's store cannot be read just now. The message holds no transcript text, so it may be logged."""


class Rewritten(Exception):
    """What was read of a session is no longer there as it was, so reading must start again."""


class BuildFailed(Exception):
    """The outside builder failed. The message holds neither transcript text nor its output, so it may be logged."""
