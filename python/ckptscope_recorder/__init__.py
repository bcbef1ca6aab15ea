"""Record what a PyTorch model computes, for ckptscope. Needs torch and msgpack.

    with record(model, "crash.msgpack"):
        model(batch)

The file is written when the block ends or raises.
"""

from .recording import record

__all__ = ["record"]
