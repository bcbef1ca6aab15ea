"""Record what a PyTorch model computes, for ckptscope. Needs torch and msgpack.

    with record(model, "crash.msgpack"):
        model(batch)

records one pass, and `watch(model, optimizer, "run")` records the step at which a run goes wrong.
"""

from .flight.watching import watch
from .recording import record

__all__ = ["record", "watch"]
