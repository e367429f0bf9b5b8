"""The words that every stage shares. Import from the submodules, so that a command loads only what it uses."""
