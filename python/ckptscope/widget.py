"""The notebook widget. The engine runs in the browser, and asks the kernel for ranges of bytes."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .engine import BUNDLE
from .sources import File, files_at, saved

PAGE = BUNDLE / "dist" / "single-page.html"


class Viewer(anywidget.AnyWidget):
    _esm = (BUNDLE / "widget.js").read_text("utf-8")
    files = traitlets.List().tag(sync=True)
    height = traitlets.Int().tag(sync=True)

    def __init__(self, subjects: Sequence[object], height: int) -> None:
        folder = Path(tempfile.mkdtemp(prefix="ckptscope-"))
        self.clean_up = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.readable: list[File] = []
        self.sent_bytes = 0
        """Of the files, so far."""
        listed = []
        stems = ("first", "second") if len(subjects) > 1 else ("values",)
        for subject, stem, batch in zip(subjects, stems, (None, "b"), strict=False):
            path = (
                subject
                if isinstance(subject, (str, os.PathLike))
                else saved(subject, folder / stem)
            )
            for file in files_at(path):
                self.readable.append(file)
                listed.append({"path": file.name, "size": file.stat.st_size, "batch": batch})
        super().__init__(files=listed, height=height)
        self.on_msg(self.answer)

    def answer(self, _: object, request: dict[str, Any], __: object) -> None:
        try:
            if request.get("page"):
                data = PAGE.read_bytes()
            else:
                data = self.readable[request["file"]].read(request["offset"], request["length"])
                self.sent_bytes += len(data)
        except OSError as error:
            self.send({"id": request["id"], "error": str(error)})
        else:
            self.send({"id": request["id"]}, [data])

    def close(self) -> None:
        """Also deletes the copies of values that were in memory."""
        self.clean_up()
        super().close()
