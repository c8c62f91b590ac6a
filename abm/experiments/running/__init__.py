"""Makes runs. It knows nothing of designs or folders, so any code with many runs can use it.

A *task* describes one run, and its *outcome* is what is kept of it. The tasks of a *task group*
can be computed side by side. A *batch* is the list of those that a worker gets in one message. A
*pool* is the set of workers, and each of them has a copy of the *runner*.
"""
