"""A disposable cache, so that reading costs only what is new. Losing it costs time, and never changes an answer."""
