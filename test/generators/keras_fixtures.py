"""Writes the Keras and TensorFlow fixtures, with those libraries' own answers.

Needs keras, tf_keras, tensorflow and h5py.
Run: python test/generators/keras_fixtures.py test/fixtures [CASE...]
"""

import shutil
from pathlib import Path

import h5py
import keras
import numpy as np
import tensorflow as tf
import tf_keras
from answers import Answer, checkpoint, write_cases
from keras import layers

RANDOM = np.random.default_rng(0)
VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


def randomised(model: keras.Model) -> keras.Model:
    for weight in model.weights:
        weight.assign(tf.cast(RANDOM.uniform(0.1, 1, weight.shape), weight.dtype))
    return model


def block(name: str, *own: layers.Layer) -> keras.Model:
    return keras.Sequential([keras.Input((5, 4)), layers.Dense(4, name="inner"), *own], name=name)


def weights_of(model: keras.Model) -> dict[str, object]:
    return {"/".join(weight.path.split("/")[-2:]): weight.numpy() for weight in model.weights}


def nested(folder: Path) -> Answer:
    """Two nested models whose layers clash, sublayers, bf16, and a count that fits no class."""
    tokens = keras.Input((5,), dtype="int32")
    hidden = layers.Embedding(7, 4, name="words")(tokens)
    hidden = block("left", layers.LayerNormalization(name="norm"))(hidden)
    hidden = block("right")(hidden)
    hidden = layers.MultiHeadAttention(2, 2, name="attention")(hidden, hidden)
    hidden = layers.BatchNormalization(scale=False, name="unscaled")(hidden)
    hidden = layers.LSTM(2, name="memory")(hidden)
    model = randomised(keras.Model(tokens, layers.Dense(3, dtype="bfloat16", name="head")(hidden)))
    model.save(folder / "nested.keras")
    named = {
        name: weight.numpy()
        for layer, names in {
            "words": ["words/embeddings"],
            "left": ["left/inner/kernel", "left/inner/bias", "norm/gamma", "norm/beta"],
            "right": ["right/inner/kernel", "right/inner/bias"],
            "attention": [weight.path for weight in model.get_layer("attention").weights],
            "unscaled": ["unscaled/0", "unscaled/1", "unscaled/2"],
            "memory": [weight.path for weight in model.get_layer("memory").weights],
            "head": ["head/kernel", "head/bias"],
        }.items()
        for name, weight in zip(names, model.get_layer(layer).weights, strict=True)
    }
    return checkpoint(named)


def small() -> keras.Model:
    stack = [layers.Dense(6, name="first"), layers.BatchNormalization(name="norm")]
    return randomised(keras.Sequential([keras.Input((4,)), *stack, layers.Dense(3, name="last")]))


def sharded(folder: Path) -> Answer:
    """The variables of one layer lie in two shards."""
    model = small()
    model.save_weights(folder / "model.weights.json", max_shard_size=150 / 2**30)
    return checkpoint(weights_of(model))


def unzipped(folder: Path) -> Answer:
    model = small()
    model.compile(optimizer="adam", loss="mse")
    model.fit(RANDOM.normal(size=(8, 4)), RANDOM.normal(size=(8, 3)), verbose=0)
    model.save(folder / "model", zipped=False)
    state = model.optimizer.variables
    names = ["iterations", "learning_rate", *range(2, len(state))]
    slots = {f"optimizer/{name}": slot.numpy() for name, slot in zip(names, state, strict=True)}
    return checkpoint(weights_of(model) | slots)


def old_model() -> tf_keras.Model:
    old = tf_keras.layers
    inner = tf_keras.Sequential([old.Dense(3, name="within", input_shape=(4,))], name="block")
    stack = [old.Dense(4, name="first", input_shape=(2,)), inner, old.BatchNormalization(name="bn")]
    return randomised(tf_keras.Sequential(stack))


def old_names(model: tf_keras.Model) -> dict[str, object]:
    return {weight.name.removesuffix(":0"): weight.numpy() for weight in model.weights}


def keras_2_weights(folder: Path) -> Answer:
    model = old_model()
    model.save_weights(folder / "weights.h5")
    return checkpoint(old_names(model))


def keras_2_archive(folder: Path) -> Answer:
    """It stores no names, so they come from config.json."""
    model = old_model()
    model.save(str(folder / "old.keras"))
    return checkpoint(old_names(model))


def newest_hdf5(folder: Path) -> Answer:
    """What h5py can write and Keras does not."""
    arrays = {
        "a/big_endian": RANDOM.normal(size=(3, 4)).astype(">f4"),
        "a/half": RANDOM.normal(size=5).astype("f2"),
        "a/flags": RANDOM.normal(size=5) > 0,
        "b/complex": (RANDOM.normal(size=3) + 1j).astype("c8"),
        "b/count": np.int64(7),
        "b/empty": np.zeros((0, 3), "u2"),
    }
    with h5py.File(folder / "arrays.h5", "w", libver="latest") as file:
        for name, array in arrays.items():
            file[name] = array
        file.attrs["note"] = "newest"
    return checkpoint(arrays)


def stored(prefix: Path) -> dict[str, object]:
    reader = tf.train.load_checkpoint(str(prefix))
    return {
        name.replace(VALUE, ""): reader.get_tensor(name)
        for name, dtype in reader.get_variable_to_dtype_map().items()
        if dtype != tf.string
    }


def dtypes(folder: Path) -> Answer:
    names = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64"
    values = RANDOM.uniform(0, 100, (2, 3))
    variables = {name: tf.Variable(tf.cast(values, name)) for name in names.split()}
    variables |= {
        name: tf.Variable(values.astype(name) + 1j) for name in ["complex64", "complex128"]
    }
    variables |= {"bool": tf.Variable(values > 50), "text": tf.Variable("words")}
    tf.train.Checkpoint(global_step=tf.Variable(70), **variables).write(str(folder / "types"))
    return checkpoint(stored(folder / "types"), step=70)


def sliced(folder: Path) -> Answer:
    """A small limit on a shard's size cuts tensors into slices, over several files."""
    shapes = {"wide": (3, 70), "tall": (130, 2), "small": (2,)}
    variables = {
        name: tf.Variable(RANDOM.normal(size=s).astype("f4")) for name, s in shapes.items()
    }
    policy = tf.train.experimental.MaxShardSizePolicy(600)
    options = tf.train.CheckpointOptions(experimental_sharding_callback=policy)
    tf.train.Checkpoint(**variables).write(str(folder / "sliced"), options)
    return checkpoint({name: variable.numpy() for name, variable in variables.items()})


def version_1(folder: Path) -> Answer:
    """A Saver's: variables by their own names, a partitioned one, and a graph beside them."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        v1.get_variable("words", (9, 4), partitioner=v1.fixed_size_partitioner(2, axis=1))
        v1.get_variable("dense/kernel", (4, 2))
        session.run(v1.global_variables_initializer())
        saver = v1.train.Saver(save_relative_paths=True)
        saver.save(session, str(folder / "model.ckpt"), global_step=1200)
    return checkpoint(stored(folder / "model.ckpt-1200"), step=1200)


def saved_model(folder: Path) -> Answer:
    module = tf.Module()
    module.kernel = tf.Variable(RANDOM.normal(size=(4, 3)).astype("f4"))
    tf.saved_model.save(module, str(folder / "served"))
    shutil.rmtree(folder / "served/assets")
    return checkpoint({"kernel": module.kernel.numpy()}, label="served")


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    write_cases(
        {
            "keras-nested": nested,
            "keras-sharded": sharded,
            "keras-unzipped": unzipped,
            "keras-2-weights": keras_2_weights,
            "keras-2-archive": keras_2_archive,
            "keras-newest-hdf5": newest_hdf5,
            "tf-dtypes": dtypes,
            "tf-sliced": sliced,
            "tf-version-1": version_1,
            "tf-saved-model": saved_model,
        }
    )
