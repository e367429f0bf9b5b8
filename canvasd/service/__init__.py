"""The systemd unit, and `status`."""
