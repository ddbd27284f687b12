"""Benchmarks of the release binary beside its Python peers. Start them with benches/run."""
