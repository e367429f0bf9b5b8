"""Following files and databases that someone else writes. Nothing here knows a host."""
