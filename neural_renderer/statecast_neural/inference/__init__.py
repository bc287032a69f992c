"""Networks on an NVIDIA GPU, through TensorRT. See docs/gpu.md."""
