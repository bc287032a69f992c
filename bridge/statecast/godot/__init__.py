"""Godot projects: installing the add-on, starting a game, and capturing its own picture."""
