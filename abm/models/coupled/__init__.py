"""Opinions and silence together. This is our extension of the two papers, not a published model."""
