"""Pair calls with their results, and keep a bounded record of what was observed. Nothing here judges."""
