"""Who meets whom, and with which random numbers."""
