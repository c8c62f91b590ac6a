"""The endless list of meetings that one seed gives on one network.

Random bits are drawn in blocks of a fixed size and unused ones carry over, so the list does not
depend on how many meetings are taken at a time. The bits are AES in counter mode: processors do
that in hardware, more than twice as fast as numpy's generators.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from abm.engine.meetings.noise import Noise
from abm.engine.population.numbers import as_structures
from abm.networks import BlockNetwork, Network
from abm.networks.blocks import draw_partner
from abm.networks.contact_order import ContactOrder
from abm.networks.network import uniform
from abm.networks.sparse import WeightedChoice
from abm.networks.ties import Ties, draw_neighbour, pick_ahead
from abm.support.numba_cache import njit
from abm.support.pickling import DropsCachesOnCopy
from abm.support.splitmix import fill_words

BLOCK = 8192
LOOKAHEAD = 128
"""How many turns ahead a loop fetches its agents. The lists of meetings are this much longer."""
MAX_FEED = 100
_MOST_FOR_32_BITS = 2**22  # picking one of n with 32 bits has a bias of n / 2³², here under 1e-3
_AES_BYTES = 16

Loop = Callable[[int, int], None]
"""Takes the turns from one position of the present block up to another."""


class TurnOptions(NamedTuple):
    """How turns are handed out and partners are found. The defaults are the papers'."""

    activity: WeightedChoice | None = None
    offers: int = 1
    """How many neighbours are drawn for each turn."""
    ties_move: bool = False
    replays: bool = False
    """Whether the network's recorded contacts take the place of chance."""
    in_order: bool = False
    """Whether each agent has one turn in each round, in the order of the nodes."""


class Meetings(DropsCachesOnCopy):
    """One block of upcoming turns on one network.

    For each turn it holds the agent who acts, the neighbours who are offered to her, and the random
    numbers for their meeting. The arrays are refilled in place, since compiled loops are bound to
    them.
    """

    def __init__(self, network: Network, noise: Noise, seed: np.random.SeedSequence) -> None:
        self.network, self.declared_noise, self.turn_options = network, noise, TurnOptions()
        self.pairs = np.zeros((2, BLOCK + LOOKAHEAD), np.uint32)
        """Row 0 is whose turn it is. Each further row is a neighbour who is offered to her."""
        record = np.dtype([(name, "f4") for name in noise.names or ("none",)], align=True)
        self.noise = np.zeros(BLOCK + LOOKAHEAD, record)
        self.done = 0
        """How many turns have taken place."""
        self.drawn = 0
        """How many have been drawn: the block holds the last `BLOCK` of them."""
        self.clock = np.array([0, network.n])
        """For compiled loops: the number of turns before the block, and the number in a round."""
        self.on_block: Callable[[int], object] | None = None
        """Called with the present round whenever a block is drawn, to show progress."""
        self.needs_chance = True
        """False if the agents go in order, and their compiled turn uses no partner and no noise."""
        self.needs_partners = True
        """False if the agents' compiled turn uses no partner."""
        self._n, self._rounds_skipped, self._seed = network.n, 0, seed
        self._ties: Ties | None = None
        self._further_draws: np.ndarray | None = None
        """The key of the stream for `draw_neighbour`, and the position in it."""
        self._key = seed.generate_state(4).astype("<u4").tobytes()
        self._noise_count = BLOCK * len(noise.names)
        self._word = np.dtype(np.uint32 if network.n <= _MOST_FOR_32_BITS else np.uint64)
        self.words = np.zeros((1, BLOCK), self._word)
        """With a feed, or if ties move, the random word behind each offer."""
        self._bytes = np.zeros(2 * BLOCK * self._word.itemsize + 4 * self._noise_count, np.uint8)

    @property
    def round(self) -> int:
        return self.done // self._n + self._rounds_skipped

    @property
    def some_are_alone(self) -> bool:
        """Whether an agent may have nobody to pick in her turn."""
        plan = self.turn_options
        return plan.ties_move or (not plan.replays and self.network.some_are_alone)

    def run_until(self, round_: int, loop: Loop) -> None:
        """Call `loop` on all the turns up to the end of a round, drawing blocks as needed."""
        goal = (round_ - self._rounds_skipped) * self._n
        while (done := self.done) < goal:
            if done >= self.drawn:
                self.draw()
            start = done % BLOCK
            count = goal - done if goal - done < BLOCK - start else BLOCK - start
            self.done = done + count  # before the call, as Ctrl-C is raised only after it
            loop(start, start + count)

    def skip(self, rounds: int) -> None:
        """Let rounds pass in which no meeting takes place."""
        self._rounds_skipped += rounds
        self.clock[0] += rounds * self._n

    def jump_to(self, done: int) -> None:
        """Continue as if `done` turns had taken place. The next turn's block is drawn again."""
        self.__dict__.pop("_stream", None)
        self.done, self.drawn = done, done - done % BLOCK

    def use(self, network: Network, turn_options: TurnOptions) -> None:
        """Use another network or other options from the next turn on, with the same random bits."""
        if network is self.network and turn_options == self.turn_options:
            return
        if turn_options.ties_move and not self.turn_options.ties_move:
            self._ties = Ties(network, self._keys[0], movable=True)
        elif network is not self.network:
            self._ties = None
        if turn_options.offers != self.turn_options.offers:
            self.pairs = np.zeros((1 + turn_options.offers, BLOCK + LOOKAHEAD), np.uint32)
            self.words = np.zeros((turn_options.offers, BLOCK), self._word)
        if (
            turn_options != self.turn_options
        ):  # an equal one would make the compiled turns look stale
            self.turn_options = turn_options
        if network is not self.network:
            self.__dict__.pop("_contact_order", None)
        self.network = network
        if self.done < self.drawn:
            self._make_pairs(self.drawn - BLOCK)

    @property
    def ties(self) -> Ties:
        """The agents' ties as rows, which are made when an agent first needs them."""
        if self._ties is None:
            self._ties = Ties(self.network, self._keys[0], movable=False)
        return self._ties

    @property
    def arrays_for_draws(self) -> dict[str, np.ndarray]:
        """What `draw_neighbour` needs, by the names that compiled loops have for it."""
        if self._further_draws is None:
            self._further_draws = np.array([self._keys[-1], 0], np.uint64)
        if isinstance(self.network, BlockNetwork):  # whose rows would take N² entries
            return {"stretches": self.network.stretches, "further_draws": self._further_draws}
        arrays = {name: self.ties.arrays[name] for name in ("rows", "pool", "weights")}
        return arrays | {"further_draws": self._further_draws}

    def draw_neighbour(self, i: int) -> int:
        """Draw a neighbour beyond those drawn ahead. If agent i has none, it is i herself."""
        draw = draw_partner if isinstance(self.network, BlockNetwork) else draw_neighbour
        return draw(*self.arrays_for_draws.values(), i)

    @property
    def positions_in_streams(self) -> list[np.ndarray]:
        """The arrays that count the random numbers which agents have drawn as they went."""
        counts = self._ties.counts if self._ties else None
        return [array for array in (counts, self._further_draws) if array is not None]

    @property
    def identity(self) -> tuple[Any, ...]:
        """A key that is equal for two objects if all their future meetings are the same."""
        noise, network, plan = self.declared_noise, self.network, self.turn_options
        how = plan._replace(activity=None), plan.activity and plan.activity.identity
        contacts = id(network.contacts) if plan.replays else None
        when = self._key, self.done, self.round
        return *when, noise.names, noise.law, network.identity, *how, contacts

    def times(self, rounds: list[int]) -> np.ndarray:
        """The time of the last contact that was replayed by the end of each of these rounds."""
        assert self.network.contacts is not None
        time = self.network.contacts.time
        return time[[max(0, (r - self._rounds_skipped) * self._n - 1) % len(time) for r in rounds]]

    # Drawing.

    def draw(self) -> None:
        """Replace the block with the next."""
        try:
            if self.needs_chance:
                stream, zeros = self._stream
                stream.update_into(zeros, self._bytes)
                if self._noise_count:
                    _fill_noise(self.declared_noise.law, *self._parts[2:])
                self._make_pairs(self.drawn)
            self.clock[0] = self.drawn + self._rounds_skipped * self._n
            self.drawn += BLOCK
        except BaseException:  # after Ctrl-C, the same block is drawn again
            self.__dict__.pop("_stream", None)
            raise
        if self.on_block:
            self.on_block(self.round)

    def _make_pairs(self, first_turn: int) -> None:
        """Fill `pairs` from the block's random bits. `first_turn` is the block's first turn."""
        plan, who, (who_bits, partner_bits, *_) = self.turn_options, self.pairs[0], self._parts
        if plan.replays and (contacts := self.network.contacts):
            self._contact_order.fill(first_turn, rows := np.empty(BLOCK, np.int32))
            ends = contacts.source, contacts.target
            _replay(*ends, rows, self.network.directed, who_bits, self.pairs)
            return
        if plan.in_order:
            who[:] = np.arange(first_turn, first_turn + len(who)) % self._n
        elif plan.activity:
            fill_words(self._keys[1], first_turn, words := np.empty(BLOCK, np.uint64))
            plan.activity.pick(words, who)
        else:
            _pick_anyone(self._n, who_bits, who)
        if not self.needs_partners:
            return
        bits = partner_bits[np.newaxis]
        if plan.offers > 1 or plan.ties_move:
            bits = self.words
            bits[0] = partner_bits
            for offer in range(1, plan.offers):
                fill_words(self._keys[1 + offer], first_turn, bits[offer].view(np.uint64))
        if plan.ties_move:
            pick_ahead(*self.ties.arrays.values(), who, bits, self.pairs[1:])
        else:
            self.network.pick_several(who[:BLOCK], bits, self.pairs[1:])

    @cached_property
    def _keys(self) -> np.ndarray:
        """Keys of more random streams: for moving ties, activity, later offers and other draws."""
        return self._seed.generate_state(4 + MAX_FEED, np.uint64)[2:]

    @cached_property
    def _contact_order(self) -> ContactOrder:
        """It takes the key of activity's stream, since contacts leave no room for activity."""
        assert self.network.contacts is not None
        return ContactOrder(self.network.contacts.time, self._keys[1])

    @cached_property
    def noise_rows(self) -> Any:
        """The noise as objects whose attributes Python reads quickly."""
        return as_structures(self.noise)

    @cached_property
    def _stream(self) -> tuple[Any, bytes]:
        """The cipher at the next block's position, and the zeros that it turns into random bits."""
        counter = (self.drawn // BLOCK * len(self._bytes) // _AES_BYTES).to_bytes(_AES_BYTES)
        cipher = Cipher(algorithms.AES(self._key), modes.CTR(counter))
        return cipher.encryptor(), bytes(len(self._bytes))

    @cached_property
    def _parts(self) -> tuple[np.ndarray, ...]:
        """Views of the bits that pick the agent, her partner and the noise, and of the noise."""
        words = self._bytes.view(self._word)
        noise = self.noise.view(np.float32)[: self._noise_count]
        return words[:BLOCK], words[BLOCK : 2 * BLOCK], words[2 * BLOCK :].view(np.uint32), noise


def _fill_noise(law: str, bits: np.ndarray, noise: np.ndarray) -> None:
    """Turn 32-bit words into uniform or logistic numbers."""
    if law == "uniform":
        _fractions(bits, noise)
    else:
        _odds(bits, noise)
        np.log(noise, out=noise)  # numpy's is vectorised


@njit(cache=True, nogil=True)
def _fractions(bits: np.ndarray, noise: np.ndarray) -> None:
    for k in range(len(bits)):
        noise[k] = np.float32(np.int32(bits[k] >> 8)) * np.float32(2.0**-24)


@njit(cache=True, nogil=True, error_model="numpy")
def _odds(bits: np.ndarray, odds: np.ndarray) -> None:
    """Compute u / (1 - u) from uniform words. Both sides use all 32 bits, to keep both tails."""
    half = np.float32(0.5)
    for k in range(len(bits)):
        odds[k] = (np.float32(bits[k]) + half) / (np.float32(np.uint32(~bits[k])) + half)


@njit(cache=True, nogil=True)
def _pick_anyone(n: int, bits: np.ndarray, first: np.ndarray) -> None:
    for k in range(len(bits)):
        first[k] = np.int32(uniform(bits, k) * n)


@njit(cache=True, nogil=True)
def _replay(
    source: np.ndarray,
    target: np.ndarray,
    rows: np.ndarray,
    directed: bool,
    bits: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Fill `pairs` with the contacts in these rows.

    An undirected contact does not say who addressed whom, so a coin decides whose turn it is.
    """
    for k, row in enumerate(rows):
        swapped = int(not directed and uniform(bits, k) < 0.5)
        pairs[swapped, k], pairs[1 - swapped, k] = source[row], target[row]
