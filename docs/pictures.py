"""Saves the manual's pictures, small enough to keep in the repository."""

import io
from pathlib import Path

from PIL import Image


def save_small(png: bytes, path: Path) -> None:
    """Save a picture with 256 colours, which takes about a third of the bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
