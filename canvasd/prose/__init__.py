"""What a message says, sentence by sentence. It knows nothing of sessions, and `account` draws the conclusions."""
