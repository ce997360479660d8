"""The transcription task."""
