"""What a task amounts to, and how tasks join into threads. No other package decides a state or a title."""
