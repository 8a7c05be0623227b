"""Systems: engines trained on variant corpora, with a selector."""
