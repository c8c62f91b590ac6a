"""The Python that repeats a run bit for bit. Users' text only ever appears in it through `repr`."""

import inspect
from pathlib import Path
from typing import Any

import abm
from abm.app.agent_table import own_attributes
from abm.app.controls import OWN, UPLOAD
from abm.app.live_run import LiveRun
from abm.app.scenario import Scenario
from abm.app.upload import Uploaded
from abm.engine.model import PairModel
from abm.files.sources import SECOND_NETWORK
from abm.models import MODELS
from abm.networks import NETWORKS
from abm.plugins import LOADED

_FIND = '''

def find(name, *folders):
    """Look for one of your files here, beside this script, and in any other folders given."""
    for folder in (".", Path(sys.argv[0]).parent, *folders):
        if Path(folder, name).is_file():
            return Path(folder, name)
    sys.exit(f"This script needs your file {name}. Put the two in one folder, and run it again.")

'''
_ENDING = """
abm.write_csv(history, "run_history.csv")
abm.write_csv(agents, "run_agents.csv", index=True)
print(model.describe())
print("Wrote run_history.csv and run_agents.csv.")
"""


def script(run: LiveRun, uploaded: Uploaded | None) -> str:
    """A script that makes the run's two tables again, and writes them to files."""
    scenario = run.exact
    uploaded = uploaded if scenario.network == UPLOAD else None
    plugins = [f"find({path.name!r}, {str(path.parent)!r})" for path in _plugins_of(scenario)]
    lines = ['"""Repeats a run from the page."""', ""]
    needs_files = bool(plugins or (uploaded and uploaded.file))
    imports = ["import sys", "from pathlib import Path"] if needs_files else []
    if scenario.agent_class or not _is_registered(scenario.model):
        imports.append("from importlib import import_module")
    lines += [*imports, "", "import abm"] if imports else ["import abm"]
    if plugins:
        lines.append("from abm.plugins import load_plugins")
    lines.append(_FIND if needs_files else "")
    if plugins:
        lines.append(f"load_plugins([{', '.join(plugins)}])")
    lines += [*_model_lines(run, uploaded), f"history = model.run({run.model.round})"]
    options = "attributes=True" if own_attributes(run.model) else ""
    lines.append(f"agents = model.agent_frame({options})")
    return "\n".join([*lines, _ENDING])


def _model_lines(run: LiveRun, uploaded: Uploaded | None) -> list[str]:
    scenario = run.exact
    values = {**scenario.keywords, "rounds_per_step": run.recording.stride, "rng": scenario.seed}
    schedule = values.pop("schedule", None)
    lines = [f"model = {_as_code(scenario.model)}("]
    if uploaded and not uploaded.file:
        lines.append("    network=graph,  # the graph that you gave to Laboratory")
    elif scenario.network != OWN:
        lines.append(f"    network={_load_call(uploaded) if uploaded else repr(scenario.network)},")
    lines += [f"    {keyword}={_as_code(value)}," for keyword, value in values.items()]
    if schedule:
        lines += ["    schedule=[", *(f"        {entry!r}," for entry in schedule), "    ],"]
    return [*lines, ")"]


def _as_code(value: object) -> str:
    if not isinstance(value, type):
        return repr(value)
    if getattr(abm, name := value.__name__, None) is value:
        return f"abm.{name}"
    if issubclass(value, PairModel) and _is_registered(value):
        return f"abm.models.model_named({value.name!r})"
    return f"import_module({value.__module__!r}).{name}"


def _is_registered(model: type[PairModel]) -> bool:
    return MODELS.get(model.name) is model


def _load_call(uploaded: Uploaded) -> str:
    arguments = [f"find({uploaded.file!r})"]
    if uploaded.node_file:
        arguments.append(f"nodes=find({uploaded.node_file!r})")
    arguments += [f"{name}={value!r}" for name, value in uploaded.keywords.items()]
    return f"abm.load_network({', '.join(arguments)})"


def _plugins_of(scenario: Scenario) -> list[Path]:
    """The plugins that define the scenario's model, agents and networks."""
    networks = (scenario.network, scenario.values.get(SECOND_NETWORK))
    generators = [NETWORKS[name].function for name in networks if name in NETWORKS]
    parts = [scenario.model, *filter(None, [scenario.agent_class]), *generators]
    foreign = [part for part in parts if not part.__module__.startswith("abm.")]
    if any(_file_of(part) not in LOADED for part in foreign):
        return list(LOADED)  # one of them registered something that it had imported
    files = {_file_of(base) for part in foreign for base in getattr(part, "__mro__", [part])}
    return [path for path in LOADED if path in files]


def _file_of(part: Any) -> Path:
    return Path(getattr(inspect.getmodule(part), "__file__", None) or "")
