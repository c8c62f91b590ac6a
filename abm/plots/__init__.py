"""Matplotlib figures from DataFrames."""
