# Triton's PTX for Blackwell agrees, and is caught once it is damaged.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
from emulating import check_fault, corpus, damaged, ptx_of, ring
from harness import expect

for name, target in (
    ("dot_e4m3_by_e5m2", "cuda:100"),
    ("dot_fp16_added_in_fp16", "cuda:100"),
    ("dot_int8", "cuda:100"),
    ("dot_tf32_added", "cuda:103"),
    ("dot_scaled_e5m2_by_e5m2", "cuda:100"),
    ("dot_scaled_fp4_by_fp4", "cuda:100"),
    ("dot_scaled_fp4_by_fp4", "cuda:120"),
    ("dot_e4m3_long", "cuda:120"),
    ("two_ctas_dot", "cuda:100"),
):
    case = corpus / "language" / name
    expect("agree", "legal", "diff", case, "--against", "emulator", "--target", target)

# The tensor cores ignore the sign of an e4m3 scale. The further launches have negative ones.
scaled = "diff", ring.with_name("nvfp4.ttir"), "--against", "emulator", "--target", "cuda:100"
expect("agree", "legal", *scaled, "--arg", "scales=full(1024,1)", "--arg", "out=zeros(16384)")

case = corpus / "language/host_descriptor_matmul"
expect("agree", "legal", "diff", case, "--against", "emulator", "--target", "cuda:100")
case = corpus / "language/dot_large_shared_memory"
ptx = ptx_of(case, "cuda:100")
unfinished = "use of unfinished async work"


def before_products(change):
    """`change` gets the descriptors of A and of the instruction."""
    pattern = r"@\S+ tcgen05\.mma\S+ \[[^\]]*\], (%rd\d+), %rd\d+, (%r\d+)"
    return damaged(case, ptx, pattern, lambda found: change(*found.groups()) + found[0])


def flipped(bit):
    return before_products(lambda _, shape: f"xor.b32 {shape}, {shape}, {1 << bit};")


# These negate A, transpose B, and are reserved.
assert flipped(13)["signature"] == "wrong result"
assert flipped(16)["verdict"] == "mismatch"
check_fault(flipped(23), "illegal operand", "tcgen05.mma")
swizzled = before_products(lambda left, _: f"xor.b64 {left}, {left}, {3 << 62};")
assert swizzled["verdict"] == "mismatch", swizzled

load = r"(tcgen05\.ld.*\[\s*%r\d+)[^\]]*\]"
assert damaged(case, ptx, load, r"\1+1]")["verdict"] == "mismatch"
check_fault(damaged(case, ptx, load, r"\1+512]"), "out-of-bounds access", "tcgen05.ld")
check_fault(damaged(case, ptx, r"tcgen05\.wait::st[^;]*;", "", count=0), unfinished, "tcgen05")
check_fault(damaged(case, ptx, r"tcgen05\.wait::ld[^;]*;", "", count=0), unfinished, "tcgen05")
check_fault(damaged(case, ptx, r"@!\w+ bra\S* waitLoop;", "", count=0), unfinished, "")
result = damaged(case, ptx, r"@\S+ tcgen05\.commit[^;]*;", "", count=0)
check_fault(result, "deadlock", "mbarrier", verdict="crash")
result = damaged(case, ptx, r"@\S+ tcgen05\.dealloc[^;]*;", "")
assert result["signature"] == "illegal operand in the PTX", result
