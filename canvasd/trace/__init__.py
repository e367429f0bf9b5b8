"""Turn a task and its account into a bounded trace, with excerpts."""
