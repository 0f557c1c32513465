"""Neighbors for training: their ids, the batches that carry them, and their vectors."""
