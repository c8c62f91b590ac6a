"""A run: its clock, its turns and its history, and the decision about shortcuts."""
