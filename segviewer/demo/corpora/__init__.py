"""One module per task: its references, the algorithms behind its stages, and its settings."""
