"""All that sweeps and fits know of a model.

`interface.py` says what they may ask. `pair_model.py` answers for this package's models, and
`mesa_model.py` for any other `mesa.Model`. `lookup.py` chooses between the two.
"""
