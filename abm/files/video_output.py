"""Writing a movie one frame at a time, so that its length costs no memory."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from abm.errors import InputError


def check_video_name(path: Path) -> None:
    """Refuse a movie that could not be written, before its frames are made."""
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise InputError(f"{path}: a movie's name must end in .gif or .mp4")
    if path.suffix.lower() == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError(
            f"{path}: an MP4 needs the program ffmpeg, which is not on the PATH; "
            "install it, or end the name in .gif"
        )


def write_video(frames: Iterable[np.ndarray], path: Path, per_second: int) -> None:
    """Write a looping GIF or an MP4, whichever the file's name ends in.

    The frames are arrays of bytes, all of one shape (height, width, 3). An MP4 needs an even height
    and width.
    """
    check_video_name(path)
    (_write_gif if path.suffix.lower() == ".gif" else _write_mp4)(frames, path, per_second)


def _write_gif(frames: Iterable[np.ndarray], path: Path, per_second: int) -> None:
    """Pillow's `save` and matplotlib's writer both keep every frame until the last has come."""
    from PIL import GifImagePlugin, Image  # a run that makes no movie need not wait for it

    with path.open("wb") as stream:
        for number, frame in enumerate(frames):
            image = Image.fromarray(frame).quantize(method=Image.Quantize.FASTOCTREE)
            if number == 0:
                stream.writelines(GifImagePlugin.getheader(image.copy(), info={"loop": 0})[0])
            parts = GifImagePlugin.getdata(
                image, duration=1000 / per_second, include_color_table=True
            )
            stream.writelines(parts)
            parts.clear()  # the list belongs to a class, which only the garbage collector frees
        stream.write(b";")  # the end of a GIF


def _write_mp4(frames: Iterable[np.ndarray], path: Path, per_second: int) -> None:
    frames = iter(frames)
    height, width, _ = (first := next(frames)).shape
    command = [shutil.which("ffmpeg") or "ffmpeg", "-y", "-loglevel", "error"]
    command += ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}"]
    command += ["-r", str(per_second), "-i", "pipe:"]
    command += ["-pix_fmt", "yuv420p"]  # the format that all players take
    command += [f"file:{path.absolute()}"]
    with tempfile.TemporaryFile() as log:
        # If ffmpeg gives up, the pipe breaks, and its log says why.
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as ffmpeg,
        ):
            assert ffmpeg.stdin
            for frame in chain([first], frames):
                ffmpeg.stdin.write(frame.tobytes())
        if ffmpeg.wait():
            log.seek(0)
            raise OSError(f"ffmpeg failed: {log.read().decode(errors='replace').strip()[-300:]}")
