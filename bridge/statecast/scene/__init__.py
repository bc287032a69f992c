"""What the engine says is there: boxes, cameras, light, and the state that updates build."""
