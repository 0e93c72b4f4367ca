"""Times streament beside its peers: run python -m benchmarks --help."""
