"""What the agents have: their numbers in arrays, their Mesa objects, and tables of both."""
