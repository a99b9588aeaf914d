"""Frozen types and the configuration schema."""
