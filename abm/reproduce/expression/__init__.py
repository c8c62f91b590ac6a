"""Gaisbauer, Olbrich and Banisch (2020), figure by figure."""
