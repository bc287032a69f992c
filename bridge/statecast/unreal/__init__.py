"""Installing the plugin into an Unreal project, and running the game."""
