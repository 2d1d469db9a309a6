"""Text-to-speech and beat playback. Qt's speech and audio modules are imported on first use."""
