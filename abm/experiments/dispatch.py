"""Feed tasks to a pool in lists of the right length, and try again those whose worker died."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from abm.experiments.pools import Pool
from abm.experiments.runner import Outcome, Task

_TRIES = 3
_LONGEST = 1000
_POLL_SECONDS = 0.1
_DIED = f"its worker died {_TRIES} times; it may need more memory than there is"


def dispatch(pool: Pool, tasks: Iterator[Task], count: int) -> Iterator[list[Outcome]]:
    """Yield the outcomes of `count` tasks as they come, and an empty list after a short wait."""
    put_back: deque[Task] = deque()
    suspects: deque[Task] = deque()  # each goes alone, so that one fatal run fails no other
    deaths: Counter[tuple[bytes, int]] = Counter()
    outcomes: list[Outcome] = []
    length, busy = 1, 0
    while True:
        while busy < pool.size:
            # Shorter towards the end, so that the workers finish together.
            most = max(1, min(length, count // pool.size))
            chosen = [suspects.popleft()] if suspects else []
            chosen = chosen or [put_back.popleft() for _ in range(min(most, len(put_back)))]
            if not (chosen := chosen or list(islice(tasks, most))):
                break
            pool.submit(chosen)
            busy += 1
        yield outcomes  # only now, so that the workers are busy while these are saved
        if not busy:
            return
        outcomes = []
        for sent, batch in pool.collect(_POLL_SECONDS):
            busy -= 1
            if batch:
                done = len(batch.outcomes)
                outcomes += batch.outcomes
                put_back += sent[done:]
                fitting = round(done * pool.batch_seconds / max(batch.seconds, 1e-6))
                length = min(fitting, 8 * done, _LONGEST)
                continue
            for task in sent:
                deaths[task.key, task.replicate] += 1
                if deaths[task.key, task.replicate] < _TRIES:
                    suspects.append(task)
                else:
                    outcomes.append(Outcome(task.key, task.replicate, _DIED))
        count -= len(outcomes)
