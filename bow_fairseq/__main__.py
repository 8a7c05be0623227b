"""`python -m bow_fairseq` is `bow-fairseq`."""

from .cli.main import main

main()
