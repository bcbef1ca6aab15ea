"""What `show` is given, as files whose bytes the page can ask for."""

from __future__ import annotations

import os
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

UNVISITED = (".git", "lost+found")
LOG_NAME = re.compile(r"tfevents|\.(jsonl|csv|log|txt)$")


@dataclass(frozen=True)
class File:
    name: str
    """As a browser names it when its folder is dropped."""
    path: Path
    stat: os.stat_result

    def read(self, offset: int, length: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            data = file.read(length)
            now = os.fstat(file.fileno())
        is_same = (now.st_size, now.st_mtime_ns) == (self.stat.st_size, self.stat.st_mtime_ns)
        has_grown = LOG_NAME.search(self.path.name) and now.st_size > self.stat.st_size
        if not (is_same or has_grown):
            raise OSError(f"{self.name} was rewritten after it was shown. Show it again.")
        return data


def files_at(location: str | os.PathLike[str]) -> Iterator[File]:
    """Links to files are followed, as a Hugging Face cache needs. Links to folders could loop."""
    top = Path(os.path.abspath(os.path.expanduser(location)))
    if not top.is_dir():
        yield File(top.name, top, top.stat())
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in UNVISITED]
        for path in filter(Path.is_file, (Path(folder, name) for name in names)):
            yield File(path.relative_to(top.parent).as_posix(), path, path.stat())


def saved(value: object, stem: Path) -> Path:
    """Writes the values as they are now, since the page reads them later and bit by bit."""
    if callable(state_dict := getattr(value, "state_dict", None)):
        value = state_dict()
    elif hasattr(value, "shape"):
        value = {"tensor": value}
    if not isinstance(value, (Mapping, list, tuple)):
        kind = type(value).__name__
        raise TypeError(f"show() takes a path, a module, a state dict or a tensor, not {kind}")
    path = stem.with_suffix(".pt")
    # Without PyTorch there are only arrays, which a plain pickle holds.
    if torch := sys.modules.get("torch"):
        torch.save(value, path, pickle_protocol=4)
    else:
        path.write_bytes(pickle.dumps(value, protocol=4))
    return path
