"""Writes the source of the loops that run a translation's operations for many turns.

The four loops give exactly the same results, since they hold the same operations and none uses
fast-math. They differ in where they keep the agents' numbers. Each returns -1, or the turn at which
a check failed or before which Python must make room.
"""

import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from abm.engine.compiler import stages
from abm.engine.compiler.arithmetic import ONE
from abm.engine.compiler.attributes import ADDRESSES
from abm.engine.compiler.containers import HEAP
from abm.engine.compiler.discoveries import words_before
from abm.engine.compiler.operations import Block, Cost, Operation, Resource, Slot
from abm.engine.compiler.primitives import FEW_AGENTS, NEIGHBOUR
from abm.engine.compiler.printing import lines_of, text_of
from abm.engine.compiler.translation import Translation
from abm.engine.compiler.value_types import ArrayType, ListType
from abm.engine.meetings.upcoming import LOOKAHEAD
from abm.support.raw_memory import WORD

NEEDS_ROOM = -1
"""The number of a check which says that the heap or the ties need more room."""
_BATCH = 32
LANES_IN_VECTOR = 8
TABLE_WIDTH = 256
_REPORT_FAILURE = (
    "if {condition} and {hidden_guard}: "
    "failure[0], failure[1] = {check}, {value}; return np.int64(k)"
)
_NOTE_FAILURE = "failed |= {condition} & {guard}"

Spread = Literal["agents", "lanes", "both"]
"""What a number varies with, when several runs go side by side."""

_ONE_BY_ONE = """
def run({arguments}, start, stop):
    {inputs}
    begin = start
    while begin < stop:
        end = min(stop, next_copy(copy_plan, clock))
        for k in range(np.uint64(begin), np.uint64(end)):
            if len(state) > {few}:
                {prefetch}
            {room}
            {turn}
            {load}
            {body}
            {store}
        copy_if_due(copy_plan, clock, end, state_words, copies)
        begin = end
    return -1
"""

# Turns that share no agent are independent. A batch of them is copied into a table, computed with
# vector instructions and copied back. `marks` is a hash table of the agents in the batch. If two
# agents collide in it, the batch only ends early.
_IN_BATCHES = """
def run({arguments}, start, stop):
    {inputs}
    table = np.ones(({rows} + {saved}, {batch}))
    marks, mask = np.zeros(32768, np.uint8), np.uint32(32767)
    mark, begin = np.uint8(0), np.uint64(start)
    while begin < np.uint64(stop):
        mark = np.uint8(mark + 1)
        end = np.uint64(min(stop, next_copy(copy_plan, clock)))
        size, most = np.uint64(0), min(np.uint64({batch}), end - begin)
        while size < most:
            k = begin + size
            i, j = pairs[0, k], pairs[1, k]
            if ((marks[i & mask] == mark) | (marks[j & mask] == mark)) & (size > 0):
                break
            marks[i & mask] = marks[j & mask] = mark
            {gather}
            size += np.uint64(1)
        failed = False
        # Whole vectors only. The spare slots hold stale agents, whose results are never used.
        for slot in range((size + np.uint64({vector} - 1)) & ~np.uint64({vector} - 1)):
            {turn}
            {load}
            {first_stage}
        for first in range(np.uint64(0), size, np.uint64({vector})):
            if len(state) > {few}:  # here, so that memory works while the arithmetic does
                for lane in range(np.uint64({vector})):
                    k = begin + first + lane
                    {prefetch}
            for lane in range(np.uint64({vector})):
                slot = first + lane
                {turn}
                {load}
                {body}
                {store}
        if failed:
            return np.int64(begin)
        for slot in range(size):
            i, j = pairs[0, begin + slot], pairs[1, begin + slot]
            {scatter}
        begin += size
        copy_if_due(copy_plan, clock, np.int64(begin), state_words, copies)
    return -1
"""

# Runs that share a seed and a network have the same meetings, so one pass serves them all.
_IN_LANES = """
def run({arguments}, start, stop):
    saved = aligned_ones({saved}, {lanes})
    for k in range(np.uint64(start), np.uint64(stop)):
        {turn}
        {load_once}
        for lane in range({lanes}):
            {inputs}
            {load}
            {first_stage}
        failed = False
        for lane in range({lanes}):
            {inputs}
            {load}
            {body}
            {store}
        if failed:
            return np.int64(k)
    return -1
"""

# Vector instructions are slow to read one field of many records. So a first loop copies some
# numbers into a table, and `opaque` keeps the compiler from using them for that.
_FOR_EACH_AGENT = """
def run(states, {arguments}, table, out):
    {inputs}
    for k in range(len(states)):
        state, failed = states[k], False
        for first in range(np.uint64(0), np.uint64(len(state)), np.uint64({width})):
            size = min(np.uint64({width}), np.uint64(len(state)) - first)
            for slot in range(size):
                i = first + slot
                {gather}
            for slot in range(size):
                i = first + slot
                {room}
                {load}
                {body}
                out[k, i] = {result}
        if failed:
            return k
    return -1
"""


def one_by_one(translation: Translation, arguments: Iterable[str]) -> str:
    """Write a loop that takes turns in order. A failed check is described in `failure`."""
    inputs = _inputs(translation)
    parts = _in_memory(translation, _REPORT_FAILURE)
    if translation.facts.synchronous:
        inputs.append("offset = (clock[0] + start) % len(state) - start")  # within one round
        if translation.facts.sizes:
            old, new = (f"address_of({a}) + i * state.itemsize" for a in ("state", "next_state"))
            parts["load"].append(f"move_bytes({new}, {old}, state.itemsize)")
            parts["store"].append(f"swap_bytes({new}, {old}, state.itemsize)")
        else:
            own = {name: f'state[i]["{name}"]' for name in translation.facts.states}
            parts["load"] += [f"old_{name} = {number}" for name, number in own.items()]
            parts["store"] += [f"next_{n}, {n} = {n}, old_{name}" for name, n in own.items()]
        if any(isinstance(key, str) for key in translation.found.written):
            size = _record_size(translation)
            parts["store"].append(
                f"swap_bytes(records + i * {size}, next_records + i * {size}, {size})"
            )
    tests = ["begin_turn(heap)"] * (Resource.HEAP in translation.resources)
    tests += ["ties.needs_room(counts)"] * (Resource.WEIGHTS in translation.resources)
    parts["room"] = [f"if {test}: failure[0] = {NEEDS_ROOM}; return np.int64(k)" for test in tests]
    return _fill(
        _ONE_BY_ONE,
        arguments=", ".join(arguments),
        inputs=inputs,
        few=str(_few_agents(translation)),
        prefetch=_prefetch(translation),
        turn=_turn(translation),
        **parts,
    )


def in_batches(translation: Translation, arguments: Iterable[str]) -> str:
    """Write a loop that takes many turns at once. It stops before a batch that fails a check."""

    def cell(slot: Slot, column: str = "slot") -> str:
        return f"table[{translation.used.index(slot)}, {column}]"

    # The vector loop reads nothing but the table, or the compiler would give up on it.
    turn_values = _turn_values(translation) | {n: n for n in "ij" if n in translation.variables}
    rows = {name: len(translation.used) + k for k, name in enumerate(turn_values)}
    kinds = {"i": "uint32", "j": "uint32", "round_now": "int64"}
    return _fill(
        _IN_BATCHES,
        arguments=", ".join(arguments),
        inputs=_inputs(translation),
        rows=str(len(translation.used) + len(rows)),
        batch=str(_BATCH),
        vector=str(LANES_IN_VECTOR),
        few=str(FEW_AGENTS),
        prefetch=_prefetch(translation),
        gather=[
            *(
                f"{cell(slot, 'size')} = {_location(translation, slot)}"
                for slot in translation.used
            ),
            *(f"table[{rows[name]}, size] = {value}" for name, value in turn_values.items()),
        ],
        turn=[f"{n} = np.{kinds.get(n, 'float64')}(table[{row}, slot])" for n, row in rows.items()],
        **_in_stages(
            translation,
            cell,
            "failed |= {condition} & {guard} & (slot < size)",
            f"table[{len(translation.used) + len(rows)} + {{}}, slot]",
        ),
        scatter=[f"{_location(translation, s)} = {cell(s)}" for s in translation.written],
    )


def in_lanes(
    translation: Translation, arguments: Iterable[str], spread: Mapping[str, Spread], lanes: int
) -> str:
    """Write a loop that takes each turn in several runs. The table `lanes_q` holds their `q`."""

    def cell(slot: Slot) -> str:
        index, name = slot
        where = {"agents": index, "lanes": "lane", "both": f"{index}, lane"}[spread[name]]
        return f"lanes_{name}[{where}]"

    parts = _in_stages(translation, cell, _NOTE_FAILURE, "saved[{}, lane]")
    loads = list(zip(translation.used, parts.pop("load"), strict=True))
    return _fill(
        _IN_LANES,
        arguments=", ".join(arguments),
        turn=_turn(translation),
        lanes=str(lanes),
        load_once=[line for slot, line in loads if spread[slot.name] == "agents"],
        load=[line for slot, line in loads if spread[slot.name] != "agents"],
        inputs=_inputs(translation, ", lane"),
        **parts,
    )


def for_each_agent(translation: Translation, arguments: Iterable[str]) -> str:
    """Write a loop that computes a function for each agent in each of several states."""
    # After a failed check, an address may be wrong.
    failure = "if {condition} and {guard}: return k" if translation.resources else _NOTE_FAILURE
    parts = _in_memory(translation, failure)
    parts["gather"] = []
    if translation.touches_only_pair:
        cells = {slot: f"table[{row}, slot]" for row, slot in enumerate(translation.used)}
        parts = _in_variables(translation, cells.__getitem__, failure)
        copying = (f"{cell} = {_location(translation, slot)}" for slot, cell in cells.items())
        parts["gather"] = ["opaque(True)", *copying]
    return _fill(
        _FOR_EACH_AGENT,
        width=str(TABLE_WIDTH),
        arguments=", ".join(arguments),
        inputs=_inputs(translation),
        room=["begin_turn(heap)"] * (Resource.HEAP in translation.resources),
        result=text_of(translation.result),
        **parts,
    )


def pays_to_batch(translation: Translation) -> bool:
    """Whether `in_batches` is likely to be faster than `one_by_one`.

    Copying agents into a batch is worth it if a turn has several divisions or roots, and nothing
    that keeps the compiler from using vector instructions.
    """
    costs = [instruction.cost for instruction in translation.instructions]
    has_branch = any(isinstance(operation, Block) for operation in translation.operations)
    return costs.count(Cost.SLOW) >= 3 and not (has_branch or Cost.SCALAR in costs)


def _location(translation: Translation, slot: Slot) -> str:
    """Return the code for where an agent's number is stored: in a column or in the state."""
    index, name = slot
    return f"column_{name}[{index}]" if name in translation.columns else f'state[{index}]["{name}"]'


def _in_variables(
    translation: Translation, cell: Callable[[Slot], str], failure: str
) -> dict[str, list[str]]:
    """Return the lines that load both agents' numbers into variables, work on them and store."""
    return {
        "load": [f"{'_'.join(slot)} = {cell(slot)}" for slot in translation.used],
        "body": _body(translation.operations, "_".join, failure),
        "store": [f"{cell(slot)} = {'_'.join(slot)}" for slot in translation.written],
    }


def _in_stages(
    translation: Translation, cell: Callable[[Slot], str], failure: str, saved_at: str
) -> dict[str, str | list[str]]:
    """Return the parts of `_in_variables`, with the body split as `stages.split` does it."""
    first, second, saved = stages.split(translation.operations, saved_at)
    return {
        **_in_variables(translation, cell, failure),
        "first_stage": _body(first, "_".join, failure) or ["pass"],
        "body": _body(second, "_".join, failure),
        "saved": str(saved),
    }


def _in_memory(translation: Translation, failure: str) -> dict[str, list[str]]:
    """Return the lines of a turn that reads and writes the model's own arrays.

    If it touches more than two agents, two variables may refer to the same agent. Every access then
    goes to memory, so that a write through one is seen through the other.
    """
    if translation.touches_only_pair:
        return _in_variables(translation, lambda slot: _location(translation, slot), failure)
    body = _body(translation.operations, lambda slot: _location(translation, slot), failure)
    return {"load": [], "body": body, "store": []}


def _body(operations: list[Operation], place: Callable[[Slot], str], failure: str) -> list[str]:
    return list(lines_of(operations, place, failure))


def _inputs(translation: Translation, lane: str = "") -> list[str]:
    """Return the lines that unpack the arrays `numbers` and `memory` into variables."""
    lines = [
        f"{number.code} = np.{number.kind.__name__}64(numbers[{k}{lane}])"
        for k, number in enumerate([ONE, *translation.lookups.inputs, *translation.arguments])
        if number.code in translation.variables
    ]
    if translation.uses_memory:
        lines.append(f"{HEAP.code} = address_of(memory)")
        lines += [f"{name} = memory[{position}]" for name, position in ADDRESSES.items()]
    return lines


def _few_agents(translation: Translation) -> int:
    """Return the most agents for whom prefetching is not worth its time."""
    if translation.found.own:  # their lists and arrays are scattered, and take far more room
        return FEW_AGENTS // 6
    return FEW_AGENTS // translation.facts.offers**2


def _record_size(translation: Translation) -> int:
    return words_before(translation.found.own, None) * WORD


def _turn_values(translation: Translation) -> dict[str, str]:
    """Return the code for the noise, draws and round of turn k, as far as they are used."""
    noise = translation.facts.noise
    values = {f"noise_{name}": f'np.float64(noise[k]["{name}"])' for name in noise}
    values |= {name: f"draws[k, {position}]" for position, name in enumerate(translation.draws)}
    values["round_now"] = "(clock[0] + np.int64(k)) // clock[1]"
    return {name: value for name, value in values.items() if name in translation.variables}


def _turn(translation: Translation) -> list[str]:
    """Return the lines that begin turn k: its two agents, and its other values."""
    values = _turn_values(translation).items()
    agents = "i, j = pairs[0, k], pairs[1, k]"
    if translation.facts.synchronous:
        agents = "i, j = np.uint32(offset + np.int64(k)), pairs[1, k]"
    return [agents, *(f"{name} = {value}" for name, value in values)]


def _prefetch(translation: Translation) -> list[str]:
    """Return the lines that ask the processor to load a later turn's agents into its cache."""
    if translation.facts.synchronous:
        return ["pass"]
    resources, own, size = translation.resources, translation.found.own, _record_size(translation)

    def agent(row: int, stage: int = 0) -> str:
        """An agent of a later turn. Each stage follows the addresses that the last one fetched."""
        return f"pairs[{row}, k + np.uint64({(LOOKAHEAD - LANES_IN_VECTOR) >> stage})]"

    lines = []
    for index, name in (slot for slot in translation.used if slot.agent in ("i", "j")):
        array = f"column_{name}" if name in translation.columns else "state"
        lines.append(f"prefetch({array}, {agent('ij'.index(index))})")
    offers = translation.facts.offers if Resource.OFFERS in resources else 0
    if translation.used:
        lines += [f"prefetch(state, {agent(1 + offer)})" for offer in range(offers)]
    if Resource.TIES in resources:
        lines.append(f"prefetch(rows, {agent(0)})")
    for row in range(1 + max(offers, translation.uses_partner)):
        if translation.facts.sizes:
            lines.append(f"prefetch(state, {agent(row)})")
        if own:
            lines.append(f"prefetch_bytes(records + {agent(row)} * {size}, {size})")
        for name in (name for name in own if isinstance(own[name], ArrayType | ListType)):
            address = f"records + {agent(row, 1)} * {size} + {words_before(own, name) * WORD}"
            lines.append(f"prefetch_bytes(load_int({address}), {5 * WORD})")
    if NEIGHBOUR in translation.instructions:
        lines.append(f'prefetch(pool, rows[{agent(0, 1)}]["start"])')
        tables = [f"records, {size}"] if own else []
        if any(index not in ("i", "j") for index, _ in translation.used):
            tables.append("address_of(state), state.itemsize")
        lines += [
            f"ties.prefetch_neighbours(rows, pool, {agent(0, 2)}, {table})" for table in tables
        ]
    return list(dict.fromkeys(lines)) or ["pass"]


def _fill(template: str, **parts: str | list[str]) -> str:
    """Fill in a template. A list of lines is indented like the place where it goes."""

    def indented(match: re.Match[str]) -> str:
        return textwrap.indent("".join(f"{line}\n" for line in parts[match[2]]), match[1])

    words = {name: part for name, part in parts.items() if isinstance(part, str)}
    template = re.sub(r"\{(\w+)\}", lambda match: words.get(match[1], match[0]), template)
    return re.sub(r"(?m)^( *)\{(\w+)\}\n", indented, template)
