"""Writes the grids of GGUF's iq1, iq2 and iq3 types, from the `gguf` package (MIT licence).

Usage: python test/generators/gguf_grids.py > src/values/gguf-grids.json
"""

import json

from gguf import quants

tables = {}
for name in ["iq1_s", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s"]:
    kind = getattr(quants, name.upper())
    kind.init_grid()
    levels = list(kind.grid_map)
    digits = "".join(str(levels.index(value)) for value in kind.grid.reshape(-1))
    tables[name] = {"levels": levels, "digits": digits}
print(json.dumps(tables, indent=2))
