"""Where frames go when no engine shows them: a video file or a window."""
