"""Fold events into runs, and runs into a bounded summary of the current task."""
