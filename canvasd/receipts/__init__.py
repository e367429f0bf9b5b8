"""Publish, list, read and prune receipt folders."""
