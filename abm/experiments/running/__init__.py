"""Makes runs. It knows nothing of designs or folders, so any code with many runs can use it.

A *task* describes one run, and its *outcome* is what is kept of it. The tasks of a *task group*
can be computed side by side. A *batch* is the list of those that a worker gets in one message. A
*pool* is the set of workers, and each of them has a copy of the *runner*.

Examples
--------
>>> from contextlib import closing
>>> from abm.experiments.adapters.lookup import adapter_for
>>> from abm.experiments.running.dispatch import run_tasks
>>> from abm.experiments.running.pools import local_pool
>>> from abm.experiments.running.runner import Runner
>>> from abm.experiments.running.tasks import Task, unpack_table
>>> runner = Runner(series=(10, 30))
>>> model = runner.share("model", "silence", adapter_for("silence"))
>>> tasks = [
...     Task(number, model, {"cost": cost, "rounds": 30, "rounds_per_step": 30}, seed=7)
...     for number, cost in enumerate([0.1, 0.2, 0.3])
... ]
>>> with closing(local_pool(runner, jobs=1)) as pool:
...     outcomes = {o.id: o for some in run_tasks(pool, tasks, len(tasks)) for o in some}
>>> unpack_table(outcomes[2].series)["round"].to_pylist()
[10, 30]
"""
