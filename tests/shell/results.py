"""A judged command, in short."""


def passes(result):
    """Whether each of its checks passed; None where there is no result."""
    return tuple(run.passed for run in result.runs)
