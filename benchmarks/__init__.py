"""asv benchmarks, and commands that print the tables in docs/."""
