"""Has Triton pipeline a matmul, then removes and weakens each of its waits in turn."""

# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t

import re
import sys
from pathlib import Path

import numpy as np
from harness import answer
from matmuls import STEP, M, N, ttgir, with_descriptors, with_pointers

folder = Path(sys.argv[1])
COUNTED = re.compile(
    r"(async_wait|warp_group_dot_wait|async_tma_store_wait).*?(?:num|pendings) = (\d+)"
)
PHASED = re.compile(r"ttng\.(wait_barrier) %[\w#]+, (%[\w#]+)")
FAULT = re.compile("may be unfinished|may already have|may still be writing|before a wait|deadlock")


def run(text, a, b):
    (folder / "kernel.ttgir").write_text(text)
    np.save(folder / "a.npy", a.astype(np.float16))
    np.save(folder / "b.npy", b.astype(np.float16))
    values = [folder / "a.npy", folder / "b.npy", f"zeros({M.value * N.value})", len(b)]
    arguments = [f"--arg={index}={value}" for index, value in enumerate(values)]
    return answer("run", folder / "kernel.ttgir", *arguments, "--grid=1", "-o", folder / "c")


def mutants(line):
    """The kind of the wait on `line`, and what stands there once it is removed or weakened."""
    if wait := COUNTED.search(line):
        # No pipeline is 99 groups deep, and the op has results that must stay.
        for change, count in (("removed", 99), ("weakened", int(wait[2]) + 1)):
            yield wait[1], change, f"{line[: wait.start(2)]}{count}{line[wait.end(2) :]}"
    elif wait := PHASED.search(line):
        yield wait[1], "removed", ""
        earlier = f"%one = arith.constant 1 : i32\n%earlier = arith.subi {wait[2]}, %one : i32\n"
        yield wait[1], "weakened", f"{earlier}{line[: wait.start(2)]}%earlier{line[wait.end(2) :]}"


def never_blocks(lines, index):
    """Warp specialisation has the first writer of the accumulator wait for a reader that does not
    exist: for parity 1, before anything can have arrived. By PTX that wait is over at once."""
    wait = re.search(r"wait_barrier (%\w+), %c1_i32 ", lines[index])
    earlier = [line for line in lines[:index] if "ttng." in line and "init_barrier" not in line]
    return wait and not any(re.search("arrive|commit|mma|expect", line) for line in earlier)


def check(kernel, capability, specialize, op, waits):
    text = ttgir(kernel, capability, specialize)
    assert op in text, text

    # Fewer trips than stages, and many more. Small integers make every sum exact.
    random = np.random.default_rng(0)
    for depth in (STEP.value, 7 * STEP.value):
        a, b = random.integers(-3, 4, (M.value, depth)), random.integers(-3, 4, (depth, N.value))
        assert run(text, a, b)["verdict"] == "agree"
        product = (a @ b).astype(np.float32).tobytes()
        assert (folder / "c").read_bytes().endswith(product)

    # With equal elements everywhere, stale data is as good as fresh data.
    lines = text.splitlines()
    caught = set()
    for index, line in enumerate(lines):
        for kind, change, mutant in mutants(line):
            changed = "\n".join([*lines[:index], mutant, *lines[index + 1 :]])
            result = run(changed, np.ones_like(a), np.ones_like(b))
            if change == "removed" and never_blocks(lines, index):
                assert result["verdict"] == "agree", (line, result)
                continue
            if kind == STORES and result["verdict"] == "agree":
                assert "when the program ends" in result["warnings"][0]["message"], result
            else:
                assert result["verdict"] == "undefined", (change, line, result)
                assert FAULT.search(result["message"]), result
            print(f"cuda:{capability}, {kind} {change}: caught")
            caught.add(kind)
    assert caught == waits, caught


COPIES, DOTS, PHASES, STORES = (
    "async_wait",
    "warp_group_dot_wait",
    "wait_barrier",
    "async_tma_store_wait",
)
check(with_pointers, 80, False, "tt.dot", {COPIES})
check(with_pointers, 90, False, "ttng.warp_group_dot ", {COPIES, DOTS})
check(with_descriptors, 90, False, "ttng.warp_group_dot ", {PHASES, DOTS, STORES})
check(with_pointers, 100, False, "ttng.tc_gen5_mma", {COPIES, PHASES})
check(with_descriptors, 100, False, "ttng.tc_gen5_mma", {PHASES, STORES})
check(with_descriptors, 100, True, "ttg.warp_specialize(", {PHASES, STORES})
