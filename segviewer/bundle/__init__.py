"""Writes, reads and verifies result bundles."""
