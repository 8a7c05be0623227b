"""The one way to open an input, and to write an output whole or not at all."""
