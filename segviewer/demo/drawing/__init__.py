"""Scenes as plain geometry, and their rendering into photos and exact references."""
