"""The scoring engine and the runner that spreads it over cores."""
