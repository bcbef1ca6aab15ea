"""The page in a notebook."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .widget import Viewer


def show(subject: object, other: object = None, *, height: int = 760) -> Viewer:
    """The full page, as a widget for a cell's last line or for `display`. It needs no Node.

    Args:
        subject: A file or a folder, a module, a state dict, a tensor or an array. Values in
            memory are copied to a temporary file, so the page shows them as they are now.
        other: A second one, to compare the first with.
        height: In pixels.
    """
    if find_spec("anywidget") is None:
        raise ModuleNotFoundError(
            "show() needs anywidget: run `pip install anywidget`, and reload the notebook's page.",
            name="anywidget",
        )
    from .widget import Viewer

    return Viewer([subject] if other is None else [subject, other], height)
