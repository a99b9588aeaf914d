"""The journals: the one part of a corpus that cannot be rebuilt."""
