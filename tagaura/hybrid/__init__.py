"""The TasteWeights hybrid recommender: a profile, each source's context items, and results."""
