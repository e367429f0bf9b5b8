"""Text and HTML, from values that they are handed. Import from the submodules, so that a command loads only its own."""
