"""Q-learners who speak or stay silent: the expression paper."""
