"""The loop: wake, reload, saved state and systemd."""
