"""Bayesian agents with an opinion, an uncertainty and mistrust: the mistrust paper."""
