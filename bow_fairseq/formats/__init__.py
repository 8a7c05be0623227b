"""The kinds of file that hold text: a module for each, and `documents` to choose among them."""
