# Freshly compiled PTX is damaged, and `--ptx` catches it with no Triton.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
from emulating import check_fault, corpus, damaged, no_triton, ptx_of, saved, var_mean
from harness import expect

for case in (var_mean, corpus / "mma-reduce/max_min_tf32_128x16x16_axis0_warps4"):
    ptx = ptx_of(case)
    expect("agree", "legal", "diff", case, "--ptx", saved("sound.ptx", ptx), env=no_triton)

    result = damaged(case, ptx, r"(shfl\.sync\.bfly\.b32\s+%r\d+, %r\d+), 16,", r"\1, 8,", count=0)
    assert result["signature"] == "wrong result" and result["mismatches"], result

    result = damaged(case, ptx, r"bar\.sync\s+0;", "", count=0)
    check_fault(result, "shared-memory race", r"shared|matrix|wgmma")

    load = r"(ld\.shared[.\w]+\s+[^[]+\[\s*%r\d+)[^\]]*\]"
    assert damaged(case, ptx, load, r"\1+16]")["verdict"] == "mismatch"
    check_fault(damaged(case, ptx, load, r"\1+2]"), "misaligned access", "ld.shared")
    check_fault(damaged(case, ptx, load, r"\1+1048576]"), "out-of-bounds access", "ld.shared")

result = damaged(case, ptx, r"wgmma\.wait_group\.sync\.aligned\s+\d+;", "", count=0)
check_fault(result, "use of unfinished async work", "")

case = corpus / "language/dot_large_shared_memory"
result = damaged(case, ptx_of(case, "cuda:80"), r"cp\.async\.wait_group\s+\d+;", "", count=0)
check_fault(result, "use of unfinished async work", r"shared|ldmatrix")

# The barrier waits for bytes that are never sent.
case = corpus / "language/device_descriptor_pad_nan"
result = damaged(case, ptx_of(case), r"(expect_tx\S+ _, \[[^\]]*\]), (\d+);", r"\1, \g<2>0;")
check_fault(result, "deadlock", "mbarrier", verdict="crash")

# An H100 calls this an illegal instruction.
result = damaged(case, ptx_of(case), r"(tensormap\.replace\.tile\.global_dim.*), \S+;", r"\1, 0;")
check_fault(result, "illegal operand", "bulk.tensor")

# Exchanges race with nothing, so the last to come could hide one that is wrong.
store = r"st\.global\.b32 (\[[^\]]*\]), \{ (%r\d+) \}"
result = damaged(var_mean, ptx_of(var_mean), store, r"atom.global.exch.b32 _, \1, \2", count=0)
assert result["verdict"] == "inconclusive" and "atomically" in result["message"], result

# An endless loop meets a limit.
result = damaged(
    var_mean, ptx_of(var_mean), r"\bret;", "AGAIN: bra AGAIN;", "--max-instructions", 1e5
)
assert result["verdict"] == "inconclusive" and "instructions" in result["message"], result
