"""Learned motion of jointed characters. Only `modules` and `training` need torch."""
