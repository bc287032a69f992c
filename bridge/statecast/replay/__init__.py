"""Draws a recording again: at another rate or size, from other cameras, with edits."""
