"""One model that predicts a game's state and its frames together. See docs/reference/models.md."""
