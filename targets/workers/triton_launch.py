"""Compiles a finding's kernel as Triton does. With a GPU and torch, it also runs it on the arguments in case.mlir."""

import ast
import importlib.util
import re
from pathlib import Path
from typing import Any

import triton
from triton.backends import compiler as backend
from triton.compiler import ASTSource

DTYPES = {"i": "int", "f": "float", "bf": "bfloat"}


def from_python(kernel: Any, signature: dict[str, str], hints: dict[int, list[list[Any]]]) -> Any:
    if hasattr(backend, "AttrsDescriptor"):
        aligned = {at: 16 for at, attrs in hints.items() if ["tt.divisibility", 16] in attrs}
        return ASTSource(kernel, signature, attrs=backend.AttrsDescriptor.from_hints(aligned))
    return ASTSource(kernel, signature, attrs={(at,): attrs for at, attrs in hints.items()})


def argument(torch: Any, literal: str) -> Any:
    if buffer := re.fullmatch(r"dense<(.*)> : tensor<(\d+)x([a-z]+)(\d+)>", literal):
        elements, length, kind, width = buffer.groups()
        tensor = torch.tensor(ast.literal_eval(elements), dtype=getattr(torch, DTYPES[kind] + width), device="cuda")
        return tensor.expand(int(length)).clone(memory_format=torch.contiguous_format)
    return ast.literal_eval(literal)


def launch(source: Any, target: tuple[str, Any, int], grid: tuple[int, int, int], num_warps: int) -> None:
    compiled = triton.compile(source, target=backend.GPUTarget(*target), options={"num_warps": num_warps})
    header = re.findall(r"^// (arg|expect): (.*)$", Path("case.mlir").read_text(), re.MULTILINE)
    literals = [literal for key, literal in header if key == "arg"]
    torch = importlib.import_module("torch") if literals and importlib.util.find_spec("torch") else None
    if not (torch and torch.cuda.is_available()):
        print("It compiles. Running it takes torch, a GPU and a case with arguments.")
        return
    arguments = [argument(torch, literal) for literal in literals]
    compiled[grid](*arguments)
    for position, value in enumerate(arguments):
        if torch.is_tensor(value):
            print(f"%arg{position} = {value.tolist()}")
    print("expected:", dict(header).get("expect"))
