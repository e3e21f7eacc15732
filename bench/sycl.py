"""Times dpnp's operations on one SYCL device, or compares two such runs. `docs/benchmarks.md` has the method."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path
from statistics import geometric_mean
from typing import Any

SIDES = {"small": 32, "large": 2048}
SECONDS_FOR_EACH = 0.3

# Each takes the module, two square arrays of floats from 0 to 1, and one of indices into them.
OPERATIONS: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "add": lambda np, a, b, i: a + b,
    "broadcast": lambda np, a, b, i: a * b[0],
    "strided": lambda np, a, b, i: a[::2, ::2] - b[1::2, 1::2],
    "exp": lambda np, a, b, i: np.exp(a),
    "sin": lambda np, a, b, i: np.sin(a),
    "power": lambda np, a, b, i: a**b,
    "remainder": lambda np, a, b, i: i % 7,
    "astype": lambda np, a, b, i: a.astype("float64"),
    "where": lambda np, a, b, i: np.where(a < b, a, b),
    "clip": lambda np, a, b, i: np.clip(a, 0.25, 0.75),
    "transpose": lambda np, a, b, i: np.ascontiguousarray(a.T),
    "concatenate": lambda np, a, b, i: np.concatenate([a, b], axis=1),
    "take": lambda np, a, b, i: np.take(a.ravel(), i.ravel()),
    "sum": lambda np, a, b, i: a.sum(),
    "column_max": lambda np, a, b, i: a.max(axis=0),
    "argmin": lambda np, a, b, i: a.argmin(axis=1),
    "cumsum": lambda np, a, b, i: np.cumsum(i),
    "mask": lambda np, a, b, i: a[b > 0.5],
    "sort": lambda np, a, b, i: np.sort(a, axis=1),
    "searchsorted": lambda np, a, b, i: np.searchsorted(
        np.arange(4096, dtype=i.dtype), i
    ),
}


def measure(size: str) -> dict[str, dict[str, float]]:
    import dpnp
    import numpy

    rows = {}
    side, random = SIDES[size], numpy.random.default_rng(1)
    floats = [random.random((side, side), dtype="float32") for _ in range(2)]
    inputs = [*floats, random.integers(side * side, size=(side, side))]
    arrays = [dpnp.asarray(array) for array in inputs]
    print(size, "arrays on", arrays[0].sycl_device.name, file=sys.stderr)
    for name, operation in OPERATIONS.items():
        times: list[float] = []
        while len(times) < 4 or sum(times[1:]) < SECONDS_FOR_EACH:
            start = time.perf_counter()
            result = operation(dpnp, *arrays)
            result.sycl_queue.wait()
            times.append(time.perf_counter() - start)
        numpy.testing.assert_allclose(
            dpnp.asnumpy(result), operation(numpy, *inputs), rtol=1e-3, err_msg=name
        )
        rows[f"{name}, {size}"] = {"first": times[0], "best": min(times[1:])}
    return rows


def compare(own_path: str, peer_path: str) -> None:
    own, peer = (json.loads(Path(path).read_text()) for path in (own_path, peer_path))
    leads = {
        row: {kind: peer[row][kind] / seconds for kind, seconds in own[row].items()}
        for row in own
    }
    for row, lead in leads.items():
        first, best = (1e3 * own[row][kind] for kind in ("first", "best"))
        print(
            f"{row:20} first {first:7.2f} ms, lead {lead['first']:5.2f}; best {best:7.3f} ms, lead {lead['best']:5.2f}"
        )
    for kind in ("first", "best"):
        for size in (*SIDES, ""):
            mean = geometric_mean(
                lead[kind] for row, lead in leads.items() if row.endswith(size)
            )
            print(f"{kind}, {size or 'all'}: {mean:.2f}")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        compare(*sys.argv[1:])
    else:
        # A process for each size, so that no first call finds its kernel built.
        with Pool(1, maxtasksperchild=1) as pool:
            sizes = pool.map(measure, SIDES, chunksize=1)
        json.dump(
            {row: times for rows in sizes for row, times in rows.items()}, sys.stdout
        )
