"""What PyTorch takes for the min, max, sum and norm of each tensor in a mapped safetensors file.

Prints the seconds, without those of starting Python and importing PyTorch.
"""

import json
import mmap
import sys
import time
from pathlib import Path

import torch

started = time.perf_counter()
with Path(sys.argv[1]).open("rb") as file:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
start = 8 + int.from_bytes(data[:8], "little")
for entry in json.loads(data[8:start]).values():
    dtype = {"F32": torch.float32, "BF16": torch.bfloat16}[entry["dtype"]]
    begin, end = entry["data_offsets"]
    count = (end - begin) // dtype.itemsize
    values = torch.frombuffer(data, dtype=dtype, count=count, offset=start + begin)
    torch.aminmax(values)
    values.sum()
    torch.linalg.vector_norm(values)
print(time.perf_counter() - started)
