"""Speed beside stock fairseq and Marian: `python -m benchmarks`."""
