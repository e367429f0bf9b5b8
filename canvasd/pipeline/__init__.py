"""Carry one session's new events through the stages, and resolve a locator back to its record."""
