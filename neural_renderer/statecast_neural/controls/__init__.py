"""The pictures of the state that steer diffusion models. No torch."""
