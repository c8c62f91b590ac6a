"""A movie of a run: the network beside the history.

The run comes first, and leaves a snapshot for each frame in a temporary file. The frames are drawn
afterwards, when the last round, the range of the colours and the final ties are all known.
"""

import os
import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.files.atomic import atomic_write, check_writable
from abm.files.video_output import check_video_name, write_video
from abm.parameters import Parameter
from abm.plots.colouring import agent_values, colouring_for
from abm.plots.network_picture import NetworkPicture, Snapshot, check_drawable
from abm.plots.style import new_figure
from abm.plots.time_series import main_measures, plot_history
from abm.support.progress import progress_bar

FRAMES = Parameter(name="frames", kind=int, low=2, high=2000, default=101)
_FRAMES_A_SECOND = 10
_SIZE, _DPI = (9.6, 4.8), 120
_MOST_POINTS = 4000
"""A line with more points than this is thinned, since every frame draws it again."""


def save_movie(
    model: PairModel,
    path: str | os.PathLike[str],
    rounds: int | None = None,
    *,
    frames: int = FRAMES.default,
    progress: bool = True,
) -> None:
    """Run a model on, and save a movie of its network beside its history.

    The run is the one that `model.run(rounds)` would make.

    Parameters
    ----------
    model
        Any model with up to 100,000 agents.
    path
        A file that ends in .gif or, if the program ffmpeg is installed, in .mp4.
    rounds
        How many rounds to run. By default it runs on to its `rounds`, or until `until` holds.
    frames
        The most frames to draw, evenly spread over the run. Ten are shown in a second.
    progress
        Whether to show progress bars.

    Examples
    --------
    >>> import abm
    >>> save_movie(abm.SilenceModel(network="karate"), "club.gif", 1000)  # doctest: +SKIP
    """
    path = Path(path).expanduser()
    check_video_name(path)
    check_writable(path)
    with Movie(model, frames) as movie:
        movie.run(rounds, progress=progress)
        movie.save(path, progress=progress)


class Movie:
    """The two steps of `save_movie`, for a caller that saves other results in between."""

    def __init__(self, model: PairModel, frames: Any = FRAMES.default) -> None:
        self._model, self._most_frames = model, FRAMES.check(frames)
        self._first_values = agent_values(model)
        check_drawable(model.network)
        main_measures(model)  # which refuses a model that measures nothing
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._frames: list[tuple[int, int]] = []
        """Each frame's round, and where its snapshot starts in the file."""
        self._seen: list[object] = []
        """Enough of the agents' values in all the frames to choose their colours."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def run(self, rounds: int | None = None, *, progress: bool = True) -> None:
        """Run the model, and take a snapshot for each frame."""
        model = self._model
        with engine_of(model).clock.running(rounds) as end:
            steps = -(-(end - model.round) // model.rounds_per_step)
        # Frames fall on the ends of steps, so that the history gets no rows beyond its usual ones.
        # If the run may stop at any time, they start close together, and are thinned as it goes on.
        may_stop = not engine_of(model).shortcuts.now().join_rounds
        spacing = model.rounds_per_step * (1 if may_stop else -(-steps // (self._most_frames - 1)))
        self._keep_snapshot()
        with progress_bar(end, "rounds", model.round, show=progress) as bar:
            while model.running and model.round < end:
                if len(self._frames) == self._most_frames:
                    self._frames, spacing = self._frames[::2], 2 * spacing
                model.advance(min(self._frames[-1][0] + spacing, end) - model.round)
                self._keep_snapshot()
                bar.update(model.round - bar.n)

    def save(self, path: Path, *, progress: bool = True) -> None:
        """Draw the frames and write the movie."""
        with (
            atomic_write(path) as draft,
            progress_bar(len(self._frames), "frames", show=progress) as bar,
        ):
            write_video(self._draw(bar), draft, _FRAMES_A_SECOND)

    def _keep_snapshot(self) -> None:
        snapshot = Snapshot.of(self._model)
        if self._first_values.name == "group":  # groups never change, and may be any objects
            snapshot = snapshot._replace(values=np.empty(0))
        elif snapshot.values.dtype == object:
            self._seen += list(pd.Series(snapshot.values).dropna().unique())
        elif len(values := np.unique(snapshot.values[np.isfinite(snapshot.values)])):
            # The middle one tells numbers from 0 to 1 apart from a choice between 0 and 1.
            self._seen += [values[0], values[len(values) // 2], values[-1]]
        self._frames.append((self._model.round, self._file.seek(0, os.SEEK_END)))
        pickle.dump(snapshot, self._file)

    def _snapshot_at(self, offset: int) -> Snapshot:
        self._file.seek(offset)
        values, speaking, ties = pickle.load(self._file)
        return Snapshot(values if len(values) else self._first_values.to_numpy(), speaking, ties)

    def _draw(self, bar: Any) -> Iterator[np.ndarray]:
        """Yield each frame's pixels. What never changes is drawn once, as their background."""
        model, measures = self._model, main_measures(self._model)
        # What drives a change, or what the ties do, says more than the model's second measure.
        causes = [name for name in measures if name == "tie_gap" or name.startswith("scheduled_")]
        shown = list(dict.fromkeys([measures[0], *causes, *measures]))[:2]
        figure, empty = new_figure(size=_SIZE)
        empty.remove()
        figure.set_dpi(_DPI)
        axes = figure.subplot_mosaic([["", name] for name in shown], width_ratios=(1.15, 1))
        seen = pd.Series(self._seen or [np.nan], name=self._first_values.name)
        last = self._snapshot_at(self._frames[-1][1])
        picture = NetworkPicture(model, axes[""], colouring_for(model, seen), last)
        title = axes[""].set_title(f"Round {model.round:,}")
        lines = {}
        for name in shown:
            ax = plot_history(model, axes[name], name)
            ax.spines[["top", "right"]].set_visible(False)
            ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # fixed, while the lines grow
            for line in ax.get_lines():
                points = np.asarray(line.get_xydata())
                lines[line] = np.r_[points[:: -(-len(points) // _MOST_POINTS)], points[-1:]]

        moving: list[Artist] = [picture.dots, *lines, title]
        if model.ties_move:
            moving.insert(0, picture.lines)
        canvas = FigureCanvasAgg(figure)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for artist in moving:
            artist.set_visible(False)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        for round_, offset in self._frames:
            picture.show(self._snapshot_at(offset))
            title.set_text(f"Round {round_:,}")
            for line, points in lines.items():
                line.set_data(*points[points[:, 0] <= round_].T)
            canvas.restore_region(background)
            for artist in moving:
                artist.set_visible(True)
                figure.draw_artist(artist)
            yield np.asarray(canvas.buffer_rgba())[..., :3]
            bar.update()
