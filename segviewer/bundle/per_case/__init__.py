"""`per-case.json`: from results to columns to the file, and back."""
