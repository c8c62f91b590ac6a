"""The names of the two base classes that a subclass cannot replace, and what to do instead.

Any other public name is looked up on the model or the agent each time, so a subclass's version of
it takes effect. A test goes through all of them.
"""

import inspect

import mesa

from abm.engine.population.declarations import property_of
from abm.engine.user_classes import is_mentioned, is_read, users_members
from abm.errors import InputError

_ANOTHER_NAME = "use another name"
_OTHER_TIES = "give the model another network, or override the agent's `choose_partner`"
_OTHER_GROUPS = "give the model group=, with the name of a node attribute"
_OTHER_MEASURES = "override `measure`, or give model_reporters="
_OWN_FUNCTION = "write a method of another name that calls it"

FIXED_IN_MODEL = {
    **dict.fromkeys(("graph", "present_network", "grid", "directed"), _OTHER_TIES),
    **dict.fromkeys(("history", "measures"), _OTHER_MEASURES),
    **dict.fromkeys(("agent_frame", "to_networkx", "for_each_agent"), _OWN_FUNCTION),
    **dict.fromkeys(("agents", "agents_by_type", "agent_types"), "give it an agent_class"),
    **dict.fromkeys(("round", "settings", "set", "state", "driver"), _ANOTHER_NAME),
    "groups": _OTHER_GROUPS,
    "per_agent": "give the agent class a property with the parameter's name",
    "advance": "override `step`, which it calls once a round",
    "reached": "give until=",
    "ties_move": "say `moves_ties = True` in the agent class",
}
FIXED_IN_AGENT = {
    **dict.fromkeys(("neighbours", "neighbors", "ties"), _OTHER_TIES),
    **dict.fromkeys(("index", "node", "model"), _ANOTHER_NAME),
    **dict.fromkeys(("group", "group_number", "group_code"), _OTHER_GROUPS),
}
REPLACED_STEP = "one model's `step` was replaced, so no round is held; define `step` in its class"
_READ_ONCE = ("network", "default_network", "agent_class", "seed", "rule", "synchronous")
_OF_GROUPS = ("group", "group_number")
"""In a model without groups, an agent may have attributes of her own by these names."""
_SHAPES_TURNS = {
    "activity": "how often she has a turn",
    "feed": "the number of neighbours among whom she picks her partner",
}
_OF_AGENT_CLASS = ("moves_ties", "meeting_noise")
_SET_BY_MESA = ("steps", "running", "rng", "random", *["time"] * hasattr(mesa.Model, "time"))


def check_model_class(model_class: type, parameter_names: set[str]) -> None:
    """Refuse a model class that replaces something which the engine would not ask it for."""
    for name in sorted(users_members(model_class).keys() & FIXED_IN_MODEL.keys()):
        raise InputError(f"{model_class.__name__} cannot replace `{name}`; {FIXED_IN_MODEL[name]}")
    for name in sorted(parameter_names & {*_SET_BY_MESA, "seed", "network"}):
        raise InputError(f"every model has `{name}`, so a parameter needs another name")


def check_agent_class(agent_class: type, model_class: type, *, has_groups: bool) -> None:
    """Refuse an agent class that defines something which would never be used."""
    members, agent = users_members(agent_class), agent_class.__name__
    for name in sorted(members.keys() & FIXED_IN_AGENT.keys()):
        if has_groups or name not in _OF_GROUPS:
            raise InputError(f"{agent} cannot replace `{name}`; {FIXED_IN_AGENT[name]}")
    for name, member in members.items():
        if inspect.isfunction(member) and any(property_of(b, name) for b in agent_class.__mro__):
            raise InputError(f"{agent}.{name} needs @property above its def")
    if "advance" in members and not is_mentioned("advance", [model_class, agent_class]):
        raise InputError(
            f'nothing calls {agent}.advance; call `self.agents.do("advance")` in the model\'s '
            "`step`, or let all agents update at once with `synchronous = True`"
        )


def refuse_model_attribute(name: str, *, is_built: bool) -> None:
    """Refuse an assignment to a model that the engine would not follow."""
    if name in FIXED_IN_MODEL:
        raise InputError(f"a model's {name} cannot be replaced; {FIXED_IN_MODEL[name]}")
    if is_built and name in _READ_ONCE:
        raise InputError(
            f"a model's {name} cannot be replaced; set it in the body of the class or before "
            "`super().__init__`, or make a new model"
        )
    if name == "glossary":
        raise InputError("a glossary is the same for all models; set it in the body of their class")


def refuse_agent_attribute(name: str, *, has_groups: bool) -> None:
    """Refuse an assignment to one agent that the engine would not follow."""
    if name in FIXED_IN_AGENT and (has_groups or name not in _OF_GROUPS):
        raise InputError(f"an agent's {name} cannot be set; {FIXED_IN_AGENT[name]}")
    if name in _OF_AGENT_CLASS:
        raise InputError(f"{name} is the same for all agents; set it in the body of their class")


def refuse_second_meaning(name: str, agent_class: type) -> None:
    """Refuse an assignment to `activity` or `feed` that may be meant as an attribute of her own.

    Both are natural names in a first draft. An agent who sets one and also acts on it would have it
    applied twice, once by her own code and once by the model.
    """
    if name in _SHAPES_TURNS and is_read(name, agent_class):
        raise InputError(
            f"every agent has `{name}` already: it is {_SHAPES_TURNS[name]}, and the model applies "
            f"it. Give your attribute another name or, if you do mean this one, also give the "
            f"model `{name}=`"
        )


def is_fixed_in_agent(name: str) -> bool:
    """Whether an assignment to an agent's attribute of this name may be refused."""
    return name in FIXED_IN_AGENT or name in _OF_AGENT_CLASS


def is_fixed_in_model(name: str) -> bool:
    """Whether the engine must see an assignment to a model's attribute of this name at once."""
    others = ("glossary", "datacollector", "model_reporters", "agent_reporters", "measure", "step")
    return name != "running" and name in (*FIXED_IN_MODEL, *_READ_ONCE, *_SET_BY_MESA, *others)
