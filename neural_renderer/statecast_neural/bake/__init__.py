"""Learning a look from a teacher's pictures, and surveying a game to get them."""
