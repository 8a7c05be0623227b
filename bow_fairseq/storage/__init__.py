"""Model folders and checkpoints, their format versions, and the migrations between those."""
