"""The worker's half of `targets/src/hlo/wire.rs`: an array travels as its type, its shape and its elements' bits."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes  # noqa: F401
import numpy as np


def _decode(sent: dict[str, Any]) -> Any:
    dtype = np.dtype(sent["dtype"])
    return np.array(sent["bits"], f"u{dtype.itemsize}").view(dtype).reshape(sent["shape"])


def _encode(array: Any) -> dict[str, Any]:
    array = np.asarray(array)
    return {"dtype": array.dtype.name, "shape": array.shape, "bits": array.ravel().view(f"u{array.itemsize}").tolist()}


def call_on_each(function: Callable[[list[Any]], Sequence[Any]], inputs: list[list[dict[str, Any]]]) -> str:
    return json.dumps([[_encode(result) for result in function([_decode(x) for x in xs])] for xs in inputs])
