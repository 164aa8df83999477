"""The parts of the benchmark. Each has `run(report)`, and opens with a line for `--help`."""
