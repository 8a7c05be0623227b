"""From a corpus to a model folder, or to a system of them."""
