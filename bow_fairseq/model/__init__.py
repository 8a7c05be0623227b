"""The mathematics: network, losses and search. Knows torch, not fairseq."""
