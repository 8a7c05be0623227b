"""Translation memories and glossaries: finding the wording that a sentence should have."""
