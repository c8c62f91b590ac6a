"""What the browser is told less often than once a frame.

The catalogue is sent once, the scene at the start of each run, and the plan after each command.
"""

import inspect
from typing import Any

import numpy as np

from abm.app.controls import UPLOAD
from abm.app.links import MAX_LINK_LENGTH, write_link
from abm.app.live_run import LiveRun
from abm.app.presets import PRESETS
from abm.app.run_manager import RunManager
from abm.app.scenario import SPEED
from abm.app.sidebar import controls_of, groups_are_the_networks
from abm.app.upload import MAX_UPLOAD_BYTES, option_controls
from abm.engine.assembly import engine_of
from abm.models import MODELS
from abm.networks import NETWORKS, BlockNetwork
from abm.plots.palette import PALETTE, REGIME_COLOURS

_EXTENSIONS = ("coupled",)
"""The models that are ours, and have not been published."""
_FIRST_SECONDS = 8
"""At the start, the time axis has room for this many seconds of play."""


def catalogue() -> dict[str, Any]:
    """What the page can offer, whatever the scenario."""
    return {
        "presets": [[name, p.title, p.settings["model"]] for name, p in PRESETS.items()],
        "models": {
            name: f"{name} (our extension)" if name in _EXTENSIONS else name for name in MODELS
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
    return {
        "model": scenario.model.name,
        "network": scenario.network,
        "preset": scenario.preset,
        "seed": scenario.seed,
        "upload": uploaded and uploaded.file,
        "awaitedUpload": runs.awaited_upload,
        "n": network.n,
        "ties": network.edges,
        "blocks": len(network.sizes) if isinstance(network, BlockNetwork) else 0,
        "sortedBy": run.view.drawing.sorted_by,
        "groups": run.view.groups(),
        "horizon": _FIRST_SECONDS * scenario.speed,
        "controls": controls_of(run),
        "values": {name: engine_of(run.model).settings[name] for name in run.parameters},
    }


def plan_of(runs: RunManager) -> dict[str, Any]:
    """How to repeat the run so far, and what can truly be said of it. A slider changes this."""
    run, uploaded = runs.run, runs.factory.uploaded
    exact, by_hand = run.exact, len(run.moves)
    file = {"upload": uploaded.description} if uploaded and exact.network == UPLOAD else {}
    link = write_link(exact.settings | file)
    if is_too_long := len(link) > MAX_LINK_LENGTH:
        link = write_link(run.present.settings | file)
    # A move in mid-run counts as a change even if it has been taken back, since it left its mark.
    changed = run.present.changes_to_preset or exact.changes_to_preset
    story = PRESETS[exact.preset].story if exact.preset and not changed else _summary(exact.model)
    earlier = runs.earlier_moves.entries if runs.earlier_moves and not by_hand else []
    return {
        "link": link,
        "linkLacks": [what for what, lacks in (("moves", is_too_long), ("file", file)) if lacks],
        "schedule": exact.schedule,
        "byHand": by_hand,
        "earlierMoves": len(earlier),
        "story": story,
        "changed": changed,
        "caveat": _caveat(run),
    }


def _caveat(run: LiveRun) -> str:
    """Why the theory of two groups should be read with care here, if it should."""
    model: Any = run.model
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


def _summary(owner: Any) -> str:
    return inspect.cleandoc(owner.__doc__ or "").partition("\n\n")[0]
