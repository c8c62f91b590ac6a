"""A folder's `manifest.json`: which experiment it holds, and which files the sweep wrote.

Format 2 has these beyond format 1: `paired`, `baseline`, `networks`, `file_hashes`,
`replaced_runs`, `labels`, columns of arrays, and in the store each run's `source`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.experiments.design.combinations import KEYWORDS
from abm.experiments.design.experiment import Experiment
from abm.experiments.versions import versions
from abm.files.atomic import atomic_write
from abm.plots.axis_labels import Labels

FOLDER_FORMAT = 2
MANIFEST = "manifest.json"
Manifest = dict[str, Any]

_MUST_MATCH = {"model": "model", "rounds": "rounds", "seed": "seed", "swept": "swept parameters"}
_NEEDED = ("identities", "parameters", "status", "tables", "files")


def read_manifest(folder: Path) -> Manifest | None:
    """Read a folder's manifest, in any format so far. Return None if the folder has none."""
    path = folder / MANIFEST
    if not path.exists():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        newer = manifest["format_version"] > FOLDER_FORMAT
        if not newer and not manifest.keys() >= {*_MUST_MATCH, *_NEEDED}:
            raise KeyError
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not a sweep's manifest") from None
    if newer:
        raise InputError(f"{folder} was written by a newer opinion-abm; upgrade to open it")
    return manifest


def manifest_text(manifest: Manifest) -> str:
    """Return a manifest as JSON."""
    return json.dumps(manifest, indent=2, default=str)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Save a manifest. After a crash, the folder has either the old one or the new one."""
    with atomic_write(folder / MANIFEST) as path:
        path.write_text(manifest_text(manifest))


def new_manifest(experiment: Experiment) -> Manifest:
    """Describe an experiment that has no results yet."""
    design, values = experiment.design, experiment.values
    sample = design.sample
    steps = {model.name: step for model, step in experiment.steps.items()}
    model = "several" if "model" in design.swept else design.models[0].name
    return {
        "format_version": FOLDER_FORMAT,
        "status": "unfinished",
        "model": model,
        "rounds": experiment.rounds,
        "seed": experiment.seed,
        "paired": experiment.paired,
        "baseline": experiment.baseline,
        "replicates": experiment.replicates,
        "runs": experiment.runs,
        "swept": design.swept,
        "design": {
            "fixed": {name: values.label(name, v) for name, v in design.fixed.items()},
            "grid": {n: [values.label(n, v) for v in axis] for n, axis in design.grid.items()},
            "rows": design.rows and {"file": design.rows.path, "count": len(design.rows)},
            "sample": sample
            and {"method": sample.method, "points": sample.points, "ranges": sample.ranges},
            "series": experiment.runner.series,
            "rounds_per_step": steps.get(model, steps),
            "agents": experiment.runner.agents,
            "long_values": values.long,
        },
        "network_hashes": values.hashes,
        "networks": {label: network.summary for label, network in values.networks.items()},
        "identities": experiment.fixed_identity,
        "parameters": sorted({*design.parameters, *KEYWORDS}),
        "defaults": design.defaults(),
        "labels": labels_to_store(experiment),
        "versions": dict(versions()),
        "earlier_versions": [],
        "tables": {},
        "files": [],
        "file_hashes": {},
        "replaced_runs": 0,
    }


def labels_to_store(experiment: Experiment) -> dict[str, dict[str, str]]:
    """Return the words for an experiment's measures and swept parameters.

    They are stored with the tables, so that a plot of a user's model needs no access to its class.
    """
    design = experiment.design
    swept = [design.parameters[name] for name in design.swept if name in design.parameters]
    classes = [model.model_class for model in design.models if model.is_on_engine]
    return Labels.of_classes(classes, swept).as_stored()


def differences(old: Manifest, new: Manifest) -> Iterator[str]:
    """Yield, in words, each reason why one experiment cannot continue in another's folder.

    More replicates or more values of a swept parameter are no such reason.
    """
    for field, words in _MUST_MATCH.items():
        was, now = (sorted(m[field]) if field == "swept" else m[field] for m in (old, new))
        if was != now:
            yield f"{words} {was}, not {now}"
    if old.get("paired", False) != new["paired"]:
        yield "its seeds are not paired" if new["paired"] else "its seeds are paired"
    for label, found in new["network_hashes"].items():
        if old["network_hashes"].get(label, found) != found:
            yield f"{label} has changed"
    # A parameter that none of one design's networks takes has shaped none of its runs.
    for name in sorted({*old["parameters"]} & {*new["parameters"]}):
        if old["identities"].get(name) != new["identities"].get(name):
            was, now = (m["design"]["fixed"].get(name, "at its default") for m in (old, new))
            if was != now or name in old["identities"].keys() & new["identities"].keys():
                yield f"{name} {was}, not {now}"
