"""Measuring a tagger."""
