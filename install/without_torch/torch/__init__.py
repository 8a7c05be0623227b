"""See `utils/cpp_extension.py`."""
