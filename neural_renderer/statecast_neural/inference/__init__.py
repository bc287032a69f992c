"""Networks on an NVIDIA GPU, through TensorRT. See docs/guides/service.md."""
