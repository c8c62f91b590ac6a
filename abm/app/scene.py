"""What the browser is told less often than once a frame.

The catalogue is sent once, the scene at the start of each run, and the plan after each command.
"""

import inspect
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from abm.app.classes import agent_classes
from abm.app.controls import OWN
from abm.app.links import MAX_LINK_LENGTH, write_link
from abm.app.live_run import LiveRun
from abm.app.presets import PRESETS
from abm.app.run_manager import RunManager
from abm.app.scenario import SPEED, opening_network
from abm.app.sidebar import controls_of, groups_are_the_networks
from abm.app.upload import MAX_UPLOAD_BYTES, option_controls
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.models.silence.model import SilenceModel
from abm.models.theory_scope import why_no_mean_field
from abm.networks import NETWORKS, BlockNetwork
from abm.plots.palette import PALETTE, REGIME_COLOURS

_EXTENSIONS = ("coupled",)
"""The models that are ours, and have not been published."""
_FIRST_SECONDS = 8
"""At the start, the time axis has room for this many seconds of play."""


def catalogue(models: Iterable[str]) -> dict[str, Any]:
    """What the page can offer, whatever the scenario."""
    return {
        "presets": [[name, p.title, p.settings["model"]] for name, p in PRESETS.items()],
        "models": {
            name: f"{name} (our extension)" if name in _EXTENSIONS else name for name in models
        },
        "networks": {name: _summary(source.function) for name, source in NETWORKS.items()},
        "palette": PALETTE,
        "regimeColours": REGIME_COLOURS,
        "speeds": (SPEED.low, SPEED.high),
        "uploadBytes": MAX_UPLOAD_BYTES,
        "uploadOptions": option_controls(),
    }


def scene_of(runs: RunManager) -> dict[str, Any]:
    """What stays the same for the whole of a run."""
    run, uploaded = runs.run, runs.factory.uploaded
    scenario, network = run.scenario, run.model.network
    usual = getattr(scenario.model, "agent_class", run.model.agent_class)
    agent_class = scenario.agent_class or usual
    names = [usual.__name__, *agent_classes(scenario.model)]
    return {
        "model": scenario.model.name,
        "network": scenario.network,
        "preset": scenario.preset,
        "seed": scenario.seed,
        "upload": uploaded and (uploaded.file or "your graph"),
        "hasFiles": bool(uploaded and uploaded.file),
        "hasOwnNetwork": opening_network(scenario.model) == OWN,
        "agentClass": agent_class.__name__,
        "agentClasses": list(dict.fromkeys([*names, agent_class.__name__])),
        "awaitedUpload": runs.awaited_upload,
        "n": network.n,
        "blocks": len(network.sizes) if isinstance(network, BlockNetwork) else 0,
        "sortedBy": run.view.drawing.sorted_by,
        "groups": run.view.groups(),
        "horizon": _FIRST_SECONDS * scenario.speed,
        "controls": controls_of(run),
        "values": {name: engine_of(run.model).settings[name] for name in run.parameters},
    }


def plan_of(runs: RunManager) -> dict[str, Any]:
    """How to repeat the run so far, and what can truly be said of it. A slider changes this."""
    run, exact = runs.run, runs.run.exact
    file = {"upload": described} if (described := runs.upload_description) else {}
    link = write_link(exact.settings | file)
    if is_too_long := len(link) > MAX_LINK_LENGTH:
        link = write_link(run.present.settings | file)
    # A move in mid-run counts as a change even if it has been taken back, since it left its mark.
    changed = run.present.changes_to_preset or exact.changes_to_preset
    story = PRESETS[exact.preset].story if exact.preset and not changed else _summary(exact.model)
    return {
        "link": link,
        "linkLacks": [what for what, lacks in (("moves", is_too_long), ("file", file)) if lacks],
        "schedule": exact.schedule,
        "byHand": len(run.moves),
        "earlierMoves": runs.earlier.moves if runs.earlier else 0,
        "story": story,
        "changed": changed,
        "caveat": " ".join(filter(None, [_caveat(run), _slowness(run.model)])),
    }


def _caveat(run: LiveRun) -> str:
    """Why the theory of two groups is missing here, or should be read with care."""
    model = run.model
    if isinstance(model, SilenceModel) and (reason := why_no_mean_field(model)):
        return f"No theory is drawn, since {reason}."
    if "phase" not in run.view.paper_charts:
        return ""
    if model.ties_move:
        return "The theory takes the ties as they are now."
    if not groups_are_the_networks(model) and model.network.group:
        return "The groups are not the network’s blocks, so γ and δ are measured from the ties."
    if not isinstance(model.network, BlockNetwork):
        return "The theory is only a guide here: it assumes that all in a group have the same ties."
    return (
        "γ and δ count the partners whom the feed picks."
        if np.max(model.per_agent("feed")) > 1
        else ""
    )


def _slowness(model: PairModel) -> str:
    if model.compiled:
        return ""
    return f"{model.agent_class.__name__} runs in Python, which is far slower than compiled code."


def _summary(owner: object) -> str:
    """A docstring's first paragraph, unless that is a section such as Parameters."""
    first = inspect.cleandoc(owner.__doc__ or "").partition("\n\n")[0]
    return "" if re.search(r"^-{3,}$", first, re.MULTILINE) else first
