"""Jointed characters: skeletons, the animation that teaches, and models that drive them."""
