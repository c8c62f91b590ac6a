"""Everything that a run reads, so that a saved run is reused only if none of it has changed.

Before any run, `code.py` hashes the code and the values that it names, with the versions that
`libraries.py` finds. While runs are made, `files.py` notes the files that they open.
"""
