"""Example recipes and experiments."""
