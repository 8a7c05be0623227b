"""The `bow-fairseq variants` commands."""
