"""The renderer contract, and the renderer that needs no learning."""
