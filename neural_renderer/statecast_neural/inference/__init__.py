"""Networks on an NVIDIA GPU, through TensorRT. See docs/speed.md."""
