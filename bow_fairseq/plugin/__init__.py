"""Thin adapters between fairseq and the core, and repairs to fairseq."""
