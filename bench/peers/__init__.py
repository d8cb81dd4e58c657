"""Our estimators beside their peers: `python -m bench.peers --help`."""
