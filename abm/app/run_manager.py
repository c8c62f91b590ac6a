"""Goes from one run to the next, and carries over as much as it can of what the user entered."""

import gc
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from abm.app.controls import UPLOAD, offered
from abm.app.links import read_link
from abm.app.live_run import LiveRun
from abm.app.model_factory import ModelFactory
from abm.app.salvage import left_out_message, salvage
from abm.app.scenario import RawSettings, Scenario
from abm.app.schedule_entries import Entry, last_rounds
from abm.app.upload import Uploaded, described_upload
from abm.engine.model import PairModel
from abm.errors import InputError
from abm.models import model_named
from abm.parameters import rivals

_MANY_AGENTS = 20_000


class Moves(NamedTuple):
    """The changes that were made by hand in a run, kept so that they can be replayed."""

    entries: list[Entry]
    start: Scenario
    last_round: int


class RunManager:
    """Holds a tab's present run. A run is replaced only once the next is known to work."""

    run: LiveRun

    def __init__(self) -> None:
        self.factory = ModelFactory()
        self.choices: dict[str, str] = {}
        """What the viewer has picked in the panels' lists."""
        self.notices: list[str] = []
        """What the user has yet to be told."""
        self.earlier_moves: Moves | None = None
        self.awaited_upload: dict[str, Any] = {}
        """The name and reading options of the file that a link needs, until it is uploaded."""
        self._node_values: dict[str, RawSettings] = {}
        """For each network, the columns that the user has chosen on it, in any model."""

    @property
    def has_run(self) -> bool:
        """Whether a run has been started. Until then there is no `run`."""
        return hasattr(self, "run")

    # Starting afresh.

    def start(self, scenario: Scenario) -> None:
        """Start a scenario, and forget the moves of the last run."""
        self._begin(*self._build(scenario))
        self.earlier_moves = None

    def open_link(self, query: str) -> None:
        """Start from a link, with those of its settings that work here."""
        settings = read_link(query)
        if settings.get("network") != UPLOAD:
            self._start_what_works(settings)
            return
        self.awaited_upload = described_upload(settings.pop("upload", None))
        left_out = self._start_what_works(settings)
        waiting = {name: settings[name] for name in left_out if name != "network"}
        self._node_values[UPLOAD] = waiting | self.run.scenario.node_values
        file = self.awaited_upload.get("file", "an uploaded network")
        if node_file := self.awaited_upload.get("nodes"):
            file += f" and the node table {node_file}"
        self.notices = [
            f"This link was made with {file}, which a link cannot carry. Upload it again to go "
            "on. The other settings are kept."
        ]

    def switch_model(self, name: str) -> None:
        """Start another model on the same network, with the columns that were chosen on it."""
        self._start_what_works(self._with_columns(self.run.present.settings_for(name)))

    def switch_network(self, name: str, required: Collection[str] = ()) -> None:
        """Start the same model on another network. The `required` settings must work there."""
        settings = self._with_columns(self.run.present.settings_on(name))
        self._start_what_works(settings, required)

    def use_upload(self, uploaded: Uploaded, columns: RawSettings) -> None:
        """Start on an uploaded network, with these values for the columns, such as `opinion`."""
        before = self.factory.uploaded, self.columns_of_upload
        self.factory.uploaded = uploaded
        chosen = self.columns_of_upload | columns  # in which an empty value unsets a column
        if "group" in chosen:  # it was set in the sidebar, and the dialog has the later word
            chosen["group"] = uploaded.keywords.get("group")
        self._node_values[UPLOAD] = {name: value for name, value in chosen.items() if value}
        try:
            self.switch_network(UPLOAD, required=columns)
        except Exception:
            self.factory.uploaded, self._node_values[UPLOAD] = before
            raise
        linked, used = self.awaited_upload.get("group"), uploaded.keywords.get("group")
        if linked and linked != used:
            self.notices.append(
                f'The link took its groups from "{linked}", and this run does not. If they were in '
                "a node table, upload that too."
            )
        self.awaited_upload = {}

    @property
    def columns_of_upload(self) -> RawSettings:
        """The columns that the user has chosen on the uploaded network."""
        return self._node_values.get(UPLOAD, {})

    def change(self, values: RawSettings, gesture: Any) -> None:
        """Change the running model, unless its schedule would then fail at a later round."""
        if self.run.locked:
            self.factory.build(self.run.rehearsal_of(values))
        self.run.change(values, gesture)

    # Going back to round 0.

    def restart(self, edit: Callable[[Scenario], Scenario] = lambda scenario: scenario) -> None:
        """Start again with the controls as they stand, and with an edit to that scenario."""
        run, moves = self.run, self._latest_moves()
        try:
            built = self._build(edit(run.present))
        except InputError:
            # Values that were fine late in a run may clash with the schedule that came before.
            if not run.changes or self._works(run.present):
                raise
            built = self._build(edit(run.scenario))
            self.notices.append("The sliders went back to their start, to suit the schedule.")
        self._begin(*built)
        self.earlier_moves = moves

    def settle_start(self) -> None:
        """Before the first round, rebuild the model with any changes as its starting values.

        The link and the script give them as starting values too, so all three make the same run.
        """
        if self.run.model.round == 0 and self.run.changes:
            pause_at = self.run.pause_at
            self._begin(*self._build(self.run.present))
            self.run.pause_at = pause_at

    def reschedule(self, entries: Any) -> None:
        """Start again with this schedule, which takes the place of the old one and the moves."""
        had_moves = bool(self.run.moves)
        self._begin(*self._build(self.run.exact.with_schedule(entries)))
        if had_moves:
            self.earlier_moves = None

    def replay(self) -> None:
        """Start again with the latest moves as a schedule, and pause where they were left."""
        run, moves = self.run, self._latest_moves()
        scenario, last_round = run.exact, run.pause_at or run.model.round
        if moves and not run.moves:  # they were made before a restart, and start where they did
            names = last_rounds(moves.entries)
            moved = {*names, *rivals(run.parameters, names)}
            values = {n: v for n, v in scenario.values.items() if n not in moved}
            values |= {n: v for n, v in moves.start.values.items() if n in moved}
            schedule = [*scenario.schedule, *moves.entries]
            scenario = replace(scenario, values=values, schedule=schedule)
        self.start(scenario.with_schedule(scenario.schedule))
        self.run.pause_at = moves.last_round if moves else last_round

    def _latest_moves(self) -> Moves | None:
        run = self.run
        return Moves(run.moves, run.scenario, run.model.round) if run.moves else self.earlier_moves

    # Building.

    def _with_columns(self, settings: RawSettings) -> RawSettings:
        if (network := settings.get("network")) not in self._node_values:
            return settings
        known = {*offered(model_named(settings["model"]), network), "schedule"}
        return settings | {n: v for n, v in self._node_values[network].items() if n in known}

    def _start_what_works(self, settings: RawSettings, required: Collection[str] = ()) -> list[str]:
        """Start with those of the settings that work, and return the names of the others."""
        # First what can be checked without building a model, which may take long.
        _, plausible, reasons = salvage(settings, Scenario.of)
        built, _, more = salvage(plausible, lambda kept: self._build(Scenario.of(kept)))
        reasons |= more
        # With a run on the screen, a choice that fails leaves it there.
        for name in ("model", "network", *required) if self.has_run else ():
            if name in reasons:
                raise InputError(reasons[name])
        self._begin(*built)
        self.earlier_moves = None
        if reasons:
            self.notices.append(left_out_message(reasons))
        return list(reasons)

    def _build(self, scenario: Scenario) -> tuple[Scenario, PairModel]:
        """Make the model, and return it with the scenario as completed by what it has found."""
        scenario, model = self.factory.build_with_groups(replace(scenario, group_count=2))
        if model.groups is None:
            return scenario, model
        counted = replace(scenario, group_count=len(model.groups.labels))
        is_same = counted.keywords == scenario.keywords
        return counted, model if is_same else self.factory.build(counted)

    def _works(self, scenario: Scenario) -> bool:
        try:
            self._build(scenario)
        except InputError:
            return False
        return True

    def _begin(self, scenario: Scenario, model: PairModel) -> None:
        self.run = LiveRun(scenario, model, self.choices)
        earlier = self._node_values.get(scenario.network, {})
        of_other_models = {
            n: v for n, v in earlier.items() if n not in (*self.run.parameters, "schedule")
        }
        self._node_values[scenario.network] = of_other_models | scenario.node_values
        if model.network.n > _MANY_AGENTS:
            gc.collect()  # a model is a reference cycle, so the last one would linger
