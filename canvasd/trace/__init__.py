"""Turn a task into a bounded trace, with excerpts and findings."""
