"""Has LLVM compile Triton's LLVM IR for AMD with less optimisation than Triton asks for."""

from __future__ import annotations

import re

DEFINITION = re.compile(r"^(define .*\))([^()\n]*?)((?: !\w+ !\d+)* \{)$", re.MULTILINE)
ATTRIBUTE_GROUP = re.compile(r"^attributes #\d+ = .*", re.MULTILINE)
# LLVM refuses these beside `optnone`.
CONTRARY = re.compile(r" (?:alwaysinline|optsize|minsize)(?= )")
BODY = re.compile(r"(?<=\{\n).*?(?=^\}$)", re.MULTILINE | re.DOTALL)
LABEL = re.compile(r'([-\w.$]+|"[^"]*"):')
INCOMING = re.compile(r', %([-\w.$]+|"[^"]*") \]')
TYPE = r"(?:<\d+ x \w+>|i\d+|half|bfloat|float|double)"
# Each has the name of its result, and then its type.
ARITHMETIC = (
    re.compile(
        r"  (%\S+) = (?:f?(?:add|sub|mul)|[fsu](?:div|rem)|fneg|shl|[al]shr|and|x?or"
        rf"|(?:tail )?call) (?:[a-z]+ )*?({TYPE}) "
    ),
    re.compile(rf"  (%\S+) = (?:(?:fp)?trunc|(?:fp|s|z)ext|fpto[su]i|[su]itofp) .* to ({TYPE})"),
    re.compile(rf"  (%\S+) = select [^,]*, ({TYPE}) "),
)


def skip_passes_on_ir() -> None:
    """For the rest of this process."""
    from triton._C.libtriton import llvm

    llvm.optimize_module = lambda *_, **__: None


def with_arithmetic_apart(body: str) -> str:
    """Instruction selection combines operations at every level, but only within a basic block. So
    each gets its own. A phi must then name the last part of the block that it comes from."""
    lines, entry = [], ""
    block = entry
    last_parts: dict[str, str] = {}
    for number, line in enumerate(body.split("\n")):
        lines.append(line)
        if label := LABEL.match(line):
            block = label[1]
            last_parts[block] = block
        elif found := next(filter(None, (each.match(line) for each in ARITHMETIC)), None):
            last_parts[block] = f"apart.{number}"
            # Without a use here, it would be sunk into the block of its real one.
            lines.append(f"  call void (...) @llvm.fake.use({found[2]} {found[1]})")
            lines.append(f"  br label %apart.{number}\napart.{number}:")

    def rename(incoming: re.Match[str]) -> str:
        # The entry alone may have a number that no label spells.
        return f", %{last_parts.get(incoming[1]) or last_parts.get(entry, incoming[1])} ]"

    return "\n".join(INCOMING.sub(rename, line) if " = phi " in line else line for line in lines)


def without_optimised_codegen(llvm_ir: str) -> str:
    """Triton's code generator takes no level, but it spares a function that is `optnone`."""
    # A group cannot be empty, so they are replaced.
    llvm_ir = ATTRIBUTE_GROUP.sub(lambda group: CONTRARY.sub(" noinline", group[0]), llvm_ir)
    llvm_ir, marked = DEFINITION.subn(r"\1\2 noinline optnone\3", llvm_ir)
    assert marked == llvm_ir.count("\ndefine "), "a function could not be marked as optnone"
    llvm_ir = BODY.sub(lambda body: with_arithmetic_apart(body[0]), llvm_ir)
    return f"{llvm_ir}\ndeclare void @llvm.fake.use(...)\n"
