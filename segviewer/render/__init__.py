"""Draws cases into arrays, with no Qt: the window, snapshots and bundles share it."""
