"""What an engine and a motion model agree on."""
