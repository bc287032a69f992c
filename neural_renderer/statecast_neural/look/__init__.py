"""Looks, and playing them. Nothing here needs torch."""
