"""Training from raw text, by driving fairseq's own preprocess and trainer."""
