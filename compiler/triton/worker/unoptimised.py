"""Has LLVM compile Triton's LLVM IR for AMD with less optimisation than Triton asks for."""

from __future__ import annotations

import re

DEFINITION = re.compile(r"^(define .*\))([^()\n]*?)((?: !\w+ !\d+)* \{)$", re.MULTILINE)
ATTRIBUTE_GROUP = re.compile(r"^attributes #\d+ = .*", re.MULTILINE)
# LLVM refuses these beside `optnone`.
CONTRARY = re.compile(r" (?:alwaysinline|optsize|minsize)(?= )")


def skip_passes_on_ir() -> None:
    """For the rest of this process."""
    from triton._C.libtriton import llvm

    llvm.optimize_module = lambda *_, **__: None


def without_optimised_codegen(llvm_ir: str) -> str:
    """Triton's code generator takes no level, but it spares a function that is `optnone`."""
    # A group cannot be empty, so they are replaced.
    llvm_ir = ATTRIBUTE_GROUP.sub(lambda group: CONTRARY.sub(" noinline", group[0]), llvm_ir)
    llvm_ir, marked = DEFINITION.subn(r"\1\2 noinline optnone\3", llvm_ir)
    assert marked == llvm_ir.count("\ndefine "), "a function could not be marked as optnone"
    return llvm_ir
