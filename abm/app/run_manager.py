"""Goes from one run to the next, and carries over as much as it can of what the user entered."""

import gc
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from abm.app.classes import model_class
from abm.app.controls import UPLOAD, offered
from abm.app.links import read_link
from abm.app.live_run import LiveRun
from abm.app.model_factory import ModelFactory
from abm.app.scenario import RawSettings, Scenario
from abm.app.schedule_entries import Entry, first_round
from abm.app.upload import Uploaded, described_upload
from abm.app.usable_settings import keep_what_works, left_out_message
from abm.engine.model import PairModel
from abm.errors import InputError

Edit = Callable[[Scenario], Scenario]
_MANY_AGENTS = 20_000


class Played(NamedTuple):
    """A run that has been played, as Replay needs it."""

    scenario: Scenario
    """With the changes by hand as part of its schedule."""
    last_round: int
    moves: int = 0
    """How many changes were made by hand."""


class RunManager:
    """Holds a tab's present run. A run is replaced only once the next is known to work."""

    run: LiveRun

    def __init__(self) -> None:
        self.factory = ModelFactory()
        self.choices: dict[str, str] = {}
        """What the viewer has picked in the panels' lists."""
        self.notices: list[str] = []
        """What the user has yet to be told."""
        self.earlier: Played | None = None
        """The run before a restart. It counts only until the present one is played."""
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
        self.earlier = None

    def open_link(self, query: str) -> None:
        """Start from a link, with those of its settings that work here."""
        settings = read_link(query)
        if settings.get("network") != UPLOAD:
            self._start_what_works(settings)
            return
        self.awaited_upload = described_upload(settings.pop("upload", None))
        left_out = self._start_what_works(settings)
        waiting = {name: settings[name] for name in left_out if name != "network"}
        of_other_models = self.awaited_upload.pop("columns", {})
        self._node_values[UPLOAD] = of_other_models | waiting | self.run.scenario.node_values
        file = self.awaited_upload.get("file", "an uploaded network")
        if node_file := self.awaited_upload.get("nodes"):
            file += f" and the node table {node_file}"
        self.notices = [
            f"This link was made with {file}, which a link cannot carry. Upload it again to go "
            "on. The other settings are kept."
        ]

    def switch_model(self, model: str | type[PairModel]) -> None:
        """Start another model on the same network, with the columns that were chosen on it."""
        self._start_what_works(self._with_columns(self.run.present.settings_for(model)))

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
    def upload_description(self) -> RawSettings:
        """What a link says of the uploaded network, with the columns that other models take."""
        run, uploaded = self.run, self.factory.uploaded
        if not (uploaded and run.scenario.network == UPLOAD):
            return {}
        unused = {n: v for n, v in self.columns_of_upload.items() if n not in run.parameters}
        return uploaded.description | ({"columns": unused} if unused else {})

    @property
    def columns_of_upload(self) -> RawSettings:
        """The columns that the user has chosen on the uploaded network."""
        return self._node_values.get(UPLOAD, {})

    # Changing the run.

    def set(self, values: RawSettings, gesture: int | None) -> None:
        """Change the running model if all these parameters allow it, and otherwise restart."""
        parameters = self.run.parameters
        if not all(name in parameters and parameters[name].live for name in values):
            self.restart(lambda scenario: scenario.with_values(values))
            return
        if self.run.locked:  # the schedule must not fail at a later round
            self.factory.build(self.run.scenario_with_change(values))
        self.run.change(values, gesture)
        if self.run.model.round == 0:
            self.earlier = self._last_played(lambda scenario: scenario.with_values(values))
        elif self.run.no_schedule_repeats_it:
            again = self.factory.build(self.run.exact, rounds_per_step=self.run.recording.stride)
            self.run = self.run.with_model(again, self.choices)

    def add_to_schedule(self, entry: Entry) -> None:
        """Plan a change. The moves that were made by hand become part of the schedule too."""
        exact = self.run.exact
        scenario = exact.with_schedule([*exact.schedule, entry])
        is_ahead = first_round(scenario.schedule[-1]) >= self.run.model.round
        self._reschedule(scenario, is_ahead)

    def remove_from_schedule(self, entry: Entry) -> None:
        """Take back a planned change or a move, unless that has already been done."""
        exact = self.run.exact
        if entry in exact.schedule:
            scenario = exact.with_schedule([other for other in exact.schedule if other != entry])
            self._reschedule(scenario, first_round(entry) > self.run.model.round)

    def _reschedule(self, scenario: Scenario, is_ahead: bool) -> None:
        """Go on if only rounds that lie ahead are affected, and otherwise start again."""
        built, now = self._build(scenario), self.run.model.round
        if now and is_ahead:
            self.run.take_schedule(*built)
            return
        self._begin(*built)
        self.earlier = Played(self.run.scenario, now) if now else None
        if now:
            self.notices.append(
                "That changes a round which has been played, so the run went back to round 0. "
                f"“Replay my changes” plays it up to round {now:,} again."
            )

    # Going back to round 0.

    def restart(self, edit: Edit = lambda scenario: scenario) -> None:
        """Start again with the controls as they stand, and with an edit to that scenario."""
        run, earlier = self.run, self._last_played(edit)
        try:
            built = self._build(edit(run.present))
        except InputError:
            # Values that were fine late in a run may clash with the schedule that came before.
            if not run.changes or self._works(run.present):
                raise
            built = self._build(edit(run.scenario))
            self.notices.append("The sliders went back to their start, to suit the schedule.")
        self._begin(*built)
        self.earlier = earlier

    def settle_start(self) -> None:
        """Make changes at round 0 into starting values.

        The link and the script give them as starting values too, so all three make the same run.
        """
        if self.run.model.round == 0 and self.run.changes:
            pause_at = self.run.pause_at
            self._begin(*self._build(self.run.present))
            self.run.pause_at = pause_at

    def replay(self) -> None:
        """Start the run that was played last again, and pause where it was left."""
        played = self._last_played() or Played(self.run.exact, 0)
        self.start(played.scenario.with_schedule(played.scenario.schedule))
        self.run.pause_at = played.last_round or None

    def _last_played(self, edit: Edit = lambda scenario: scenario) -> Played | None:
        """The present run or, if that has not begun, the one before. It gets the edit too."""
        run, played = self.run, self.earlier
        if run.model.round or run.pause_at:
            last_round = run.pause_at if run.pause_at and not run.moves else run.model.round
            played = Played(run.exact, last_round, len(run.moves))
        return played._replace(scenario=edit(played.scenario)) if played else None

    # Building.

    def _with_columns(self, settings: RawSettings) -> RawSettings:
        if (network := settings.get("network")) not in self._node_values:
            return settings
        known = {*offered(model_class(settings["model"]), network), "schedule"}
        return settings | {n: v for n, v in self._node_values[network].items() if n in known}

    def _start_what_works(self, settings: RawSettings, required: Collection[str] = ()) -> list[str]:
        """Start with those of the settings that work, and return the names of the others."""
        # First what can be checked without building a model, which may take long.
        _, plausible, reasons = keep_what_works(settings, Scenario.of)
        built, _, more = keep_what_works(plausible, lambda kept: self._build(Scenario.of(kept)))
        reasons |= more
        # With a run on the screen, a choice that fails leaves it there.
        for name in ("model", "network", *required) if self.has_run else ():
            if name in reasons:
                raise InputError(reasons[name])
        self._begin(*built)
        self.earlier = None
        if reasons:
            self.notices.append(left_out_message(reasons))
        return list(reasons)

    def _build(self, scenario: Scenario) -> tuple[Scenario, PairModel]:
        """Make the model, and return it with the scenario as completed by what it has found."""
        scenario, model = self.factory.build_with_groups(replace(scenario, group_count=2))
        scenario = replace(scenario, columns=tuple(model.network.attributes))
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
