"""Plans, reads and scores the cases of a corpus, locally or on a cluster."""
