"""Decide whether a run gets a receipt, and say why."""
