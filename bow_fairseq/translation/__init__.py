"""From lines to their translations, with one model or a system of them. Knows no fairseq."""
