"""The declaration of the chance in a meeting."""

from abm.errors import InputError


class Noise:
    """The random numbers of a meeting, which an agent gets from `draw_noise`.

    They are drawn ahead in blocks, which is faster than `self.rng`, and runs that share a seed
    share them.

    Parameters
    ----------
    *names
        A name for each number.
    law
        Their distribution: "uniform" on [0, 1), or standard "logistic".

    Examples
    --------
    >>> from abm import PairAgent
    >>> class Voter(PairAgent):
    ...     meeting_noise = Noise("coin")
    """

    def __init__(self, *names: str, law: str = "uniform") -> None:
        if not all(isinstance(name, str) and name.isidentifier() for name in names):
            raise InputError('noise needs a name for each random number, such as "coin"')
        if law not in ("uniform", "logistic"):
            raise InputError(f'the noise\'s law must be "uniform" or "logistic", not "{law}"')
        self.names, self.law = names, law
