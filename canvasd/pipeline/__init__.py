"""Carry one session's new events through the stages, to a receipt."""
