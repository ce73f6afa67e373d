"""The host's side of a board: finding it, installing on it, talking to it, and checking its answers."""
