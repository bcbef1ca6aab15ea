"""Writes the Orbax and JAX fixtures, with the arrays that were saved as the answers.

Needs orbax-checkpoint, tensorstore and flax.
Run: python test/generators/orbax_fixtures.py test/fixtures [CASE...]
"""

import json
import pickle
import shutil
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
import tensorstore as ts
from answers import Answer, checkpoint, write_cases
from flax import nnx, serialization
from orbax.checkpoint import v1

jax.config.update("jax_num_cpu_devices", 4)
RANDOM = np.random.default_rng(0)


def normal(*shape: int, dtype: object = "f4") -> jax.Array:
    return jnp.asarray(RANDOM.normal(size=shape), dtype)


def by_columns(array: jax.Array) -> jax.Array:
    mesh = jax.sharding.Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b"))
    return jax.device_put(array, jax.NamedSharding(mesh, jax.P("a", "b")))


def tree() -> dict[str, object]:
    return {
        "kernel": by_columns(normal(24, 64)),
        "a.b": normal(3, dtype="bfloat16"),
        "small": normal(4, dtype="float8_e4m3fn"),
        "flags": normal(5) > 0,
        "scale": normal(),
        "step": 12,
    }


def save(folder: Path, state: object, args: object = None, **options: bool) -> None:
    with ocp.Checkpointer(ocp.PyTreeCheckpointHandler(**options)) as checkpointer:
        checkpointer.save(folder, args=ocp.args.PyTreeSave(state, save_args=args))


def uncompressed(folder: Path) -> Answer:
    state = tree()
    save(folder / "plain", state | {"note": "words", "nothing": None}, use_compression=False)
    return checkpoint(state, step=12, devices=4)


def zarr3_folders(folder: Path) -> Answer:
    state = tree()
    save(folder / "folders", state, use_zarr3=True, use_ocdbt=False)
    return checkpoint(state, step=12)


def with_nnx(folder: Path) -> Answer:
    """By the newer interface, which calls its one item `state`."""
    layer = nnx.Linear(3, 4, rngs=nnx.Rngs(0))
    key = jax.random.key(7)
    v1.save(folder / "run_000150", {"model": nnx.state(layer), "key": key})
    named = {f"state/model/{name}/value": getattr(layer, name)[...] for name in ["kernel", "bias"]}
    return checkpoint(named | {"state/key": jax.random.key_data(key)}, step=150)


def rewritten(home: Path, arrays: dict[str, np.ndarray], is_zarr3: bool) -> dict[str, object]:
    """Orbax's description of the arrays, in a folder whose store is then written anew."""
    save(home, arrays, use_zarr3=is_zarr3)
    for path in [home / "d", *home.glob("ocdbt.process_*")]:
        shutil.rmtree(path)
    (home / "manifest.ocdbt").unlink()
    metadata = json.loads((home / "_METADATA").read_text())
    metadata["store_array_data_equal_to_fill_value"] = False
    (home / "_METADATA").write_text(json.dumps(metadata))
    return {"driver": "ocdbt", "base": f"file://{home}"}


def restored(home: Path) -> dict[str, object]:
    with ocp.PyTreeCheckpointer() as checkpointer:
        return dict(checkpointer.restore(home))


def holed(*shape: int) -> np.ndarray:
    array = np.array(normal(*shape))
    array[:4, :3] = 0
    return array


def deep_tree(folder: Path) -> Answer:
    """Small nodes, numbered manifests, chunks that overhang and chunks that are left out."""
    arrays = {f"layer_{index}": holed(10, 7) for index in range(3)}
    store = rewritten(folder / "deep", arrays, is_zarr3=False)
    config = {"max_decoded_node_bytes": 250, "max_inline_value_bytes": 0}
    store["config"] = config | {"manifest_kind": "numbered"}
    with ts.Transaction(atomic=True) as transaction:
        for (name, array), order in zip(arrays.items(), "CCF", strict=True):
            metadata = {"chunks": [4, 3], "compressor": {"id": "zstd"}, "order": order}
            spec = {"driver": "zarr", "kvstore": store | {"path": name}}
            spec["metadata"] = metadata | {"fill_value": 0, "dtype": "<f4", "shape": [10, 7]}
            opened = ts.open(spec, create=True, transaction=transaction, context=CONTEXT).result()
            opened.write(array).result()
    return checkpoint(restored(folder / "deep"))


def inner_chunks(folder: Path) -> Answer:
    """Several chunks in each of zarr 3's shards, some of them left out."""
    arrays = {"kernel": holed(10, 14)}
    store = rewritten(folder / "inner", arrays, is_zarr3=True)
    inner = {"chunk_shape": [4, 3], "codecs": [{"name": "bytes"}, {"name": "zstd"}]}
    metadata = {
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [8, 6]}},
        "codecs": [{"name": "sharding_indexed", "configuration": inner}],
        "data_type": "float32",
        "shape": [10, 14],
    }
    spec = {"driver": "zarr3", "kvstore": store | {"path": "kernel"}, "metadata": metadata}
    ts.open(spec, create=True).result().write(arrays["kernel"]).result()
    return checkpoint(restored(folder / "inner"))


def small_floats() -> dict[str, np.ndarray]:
    names = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "bfloat16"]
    return {name: np.asarray(normal(2, 5, dtype=name)) for name in names}


def pickled(folder: Path) -> Answer:
    arrays = small_floats() | {"on_device": normal(3, dtype="float8_e4m3fn")}
    (folder / "arrays.pkl").write_bytes(pickle.dumps(arrays))
    return checkpoint(arrays)


def serialised(folder: Path) -> Answer:
    arrays = small_floats()
    (folder / "arrays.msgpack").write_bytes(serialization.to_bytes(arrays))
    return checkpoint(arrays)


def aggregated(folder: Path) -> Answer:
    """As versions before 0.5 left it: no _METADATA, and the tree and small values in one file."""
    home = folder / "old/40/default"
    kernel, bias = np.asarray(normal(3, 4)), np.asarray(normal(4))
    save(home, {"dense": {"kernel": kernel}}, use_ocdbt=False)
    for name in ["_METADATA", "_CHECKPOINT_METADATA", "commit_success.txt"]:
        (home / name).unlink(missing_ok=True)
    tree = {"dense": {"kernel": "PLACEHOLDER://dense.kernel", "bias": bias}}
    (home / "checkpoint").write_bytes(serialization.msgpack_serialize(tree))
    return checkpoint({"dense/kernel": kernel, "dense/bias": bias}, step=40)


CONTEXT = ts.Context()

if __name__ == "__main__":
    write_cases(
        {
            "orbax-uncompressed": uncompressed,
            "orbax-zarr3-folders": zarr3_folders,
            "orbax-nnx": with_nnx,
            "orbax-deep-tree": deep_tree,
            "orbax-inner-chunks": inner_chunks,
            "orbax-aggregated": aggregated,
            "jax-float8-pickle": pickled,
            "flax-float8": serialised,
        }
    )
