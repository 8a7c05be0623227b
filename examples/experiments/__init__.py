"""A grid of settings and seeds on any corpus: `python -m examples.experiments`."""
