"""A module for each input format."""
