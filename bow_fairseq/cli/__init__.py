"""The `bow-fairseq` command: arguments, progress and messages. Imports its work lazily."""
