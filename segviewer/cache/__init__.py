"""The disposable HDF5 cache."""
