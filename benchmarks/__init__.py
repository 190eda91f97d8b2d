"""Side-by-side measurements. Run them with `./run python -m benchmarks`."""
