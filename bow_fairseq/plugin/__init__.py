"""Thin adapters between fairseq and the model, and repairs to fairseq."""
