"""Writing the file."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import msgpack
import torch

from .nodes import Node, Result
from .paths import places_of
from .recorder import Recorder

FORMAT_VERSION = 1


def document_of(recorder: Recorder, step: int | None, event: object) -> dict[str, object]:
    nodes = recorder.graph.nodes
    places = places_of(nodes, recorder.model)
    index = {node: number for number, node in enumerate(nodes)}
    sources = ("input", "weight")

    def key_of(result: Result) -> str:
        node = result.node
        if node.kind in sources:
            return places[node][0]
        slot = f".{node.results.index(result)}" if len(node.results) > 1 else ""
        return f"NodeIndex({index[node]}){slot}"

    def variant_of(node: Node) -> object:
        if node.kind == "input":
            return {"Input": places[node][0]}
        if node.kind == "weight":
            target, _, attr = node.op.rpartition(".")
            return {"GetAttr": {"target": target, "attr": attr}}
        op = "grad" if node.kind == "gradient" else node.op
        return "Output" if node.kind == "output" else {"Call": [op, [*map(key_of, node.inputs)]]}

    def entry_of(node: Node) -> dict[str, object]:
        return {
            "path": places[node][0],
            "scope": places[node][1],
            "attributes": node.attributes,
            "error": node.error,
            "mask": node.mask,
            "results": [
                {
                    "key": key_of(result),
                    "shape": result.shape,
                    "dtype": result.dtype,
                    "statistics": asdict(result.statistics) if result.statistics else None,
                }
                for result in node.results
            ],
        }

    def stored(of_sources: bool) -> dict[str, object]:
        return {
            key_of(result): {
                "shape": result.shape,
                "dtype": result.dtype,
                "data": result.data,
                "device_type": "cpu",
                "requires_grad": False,
            }
            for node in nodes
            for result in node.results
            if result.data is not None and (node.kind in sources) == of_sources
        }

    def listed(state: str) -> list[str]:
        return [f"NodeIndex({index[node]})" for node in nodes if node.state == state]

    notes = {"torch": str(torch.__version__)} | recorder.notes
    return {
        "graph": {
            "nodes": [[index[node], variant_of(node)] for node in nodes],
            "edges": [
                [index[source.node], index[node], {"name": key_of(source)}]
                for node in nodes
                for source in node.inputs
            ],
            "inputs": [index[node] for node in nodes if node.kind == "input"],
            "outputs": [index[node] for node in nodes if node.kind == "output"],
        },
        "execution_state": {
            "current_node": None,
            "completed_nodes": listed("completed"),
            "failed_nodes": listed("failed"),
            "start_time": int(recorder.started),
            "elapsed_time": max(0, int(time.time() - recorder.started)),
        },
        "inputs": stored(of_sources=True),
        "intermediate_results": stored(of_sources=False),
        "remaining_nodes": listed("remaining"),
        "metadata": {
            "timestamp": int(time.time()),
            "step": step or 0,
            "loss": recorder.loss,
            "model_info": type(recorder.model).__name__,
            "user_metadata": notes | ({"stopped": recorder.stopped} if recorder.stopped else {}),
            "checksum": "",
            "version": 1,
        },
        "recording": {
            "version": FORMAT_VERSION,
            "budget_bytes": recorder.graph.budget.size_bytes,
            "step": step,
            "event": event,
            "nodes": [entry_of(node) for node in nodes],
        },
    }


def packed(value: object, packer: msgpack.Packer, depth: int = 2) -> Iterator[bytes]:
    """MessagePack in pieces, so that the stored values are not all copied once more."""
    if depth and isinstance(value, dict):
        yield packer.pack_map_header(len(value))
        for key, item in value.items():
            yield packer.pack(key)
            yield from packed(item, packer, depth - 1)
    else:
        yield packer.pack(value)


def write(recorder: Recorder, target: Path, step: int | None, event: object = None) -> None:
    packer = msgpack.Packer(unicode_errors="replace")
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with unfinished.open("wb") as file:
            file.writelines(packed(document_of(recorder, step, event), packer))
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
