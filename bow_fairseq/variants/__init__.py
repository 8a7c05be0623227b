"""Choosing among the outputs of engines trained on variant corpora (Paul and Sumita 2006)."""

RULES = ("weighted", "routed", "consensus", "paper", "akiba")  # the first is the default
ALIGNERS = ("fast", "ibm4")
MERGED_NAME = "merged"  # in place of a variant's name, for an engine that learned from them all
