"""A tagger from unlabelled text and a tag dictionary: contrastive estimation, by Smith and Eisner (2005)."""
