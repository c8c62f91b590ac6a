"""Parameters: their declarations, their values for the model and each agent, and changes."""
