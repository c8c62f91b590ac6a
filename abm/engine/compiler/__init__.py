"""Turns an agent's own methods into a compiled loop.

The translator walks through a method as Python would, entering every method, property and function
that it calls. What is known beforehand, such as which class defines `reward`, is worked out on the
spot. What depends on the agents becomes a typed operation, which says what it reads and writes.
`passes` tidies those operations, `loops` writes them into a loop over many turns, and numba compiles
that.

Anything that cannot be translated with certainty is noted as `Untranslatable`, and the agents then
run in Python.
"""
