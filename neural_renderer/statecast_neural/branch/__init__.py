"""A trainable branch that steers a frozen diffusion model by the control maps."""
