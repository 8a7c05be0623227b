"""Whole jobs: training from raw text, the model folder, translating."""
