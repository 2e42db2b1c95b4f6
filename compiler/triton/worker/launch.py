"""What a launch has to know of a compiled kernel."""

from __future__ import annotations

import math
import re
from typing import Any

from .options import options_in_effect
from .protocol import Json, RefusalError

# Triton's metadata numbers these three types as `tensormap.replace` does, not as the driver.
DRIVER_DATA_TYPES = {8: 10, 9: 8, 10: 9}


def parameter_bytes(llvm_ir: str, name: str) -> list[int]:
    """The size of each parameter of the kernel, as the generated code has them."""
    found = re.search(rf'^define [^@\n]*@"?{re.escape(name)}"?\((.*)', llvm_ir, re.MULTILINE)
    assert found, f"the LLVM IR does not define {name}"
    text = re.sub(r"byval\(\[(\d+) x i8\]\)", r"byval\1", found[1])
    while (flatter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = flatter
    sizes = []
    for parameter in filter(str.strip, text.split(")")[0].split(",")):
        kind = parameter.split()[0]
        if copied := re.search(r"byval(\d+)", parameter):
            sizes.append(int(copied[1]))
        elif re.fullmatch(r"i\d+", kind):
            sizes.append(math.ceil(int(kind[1:]) / 8))
        else:
            sizes.append({"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}.get(kind, 0))
    return sizes


def tensor_map(layout: Json) -> Json:
    if "swizzle" not in layout:
        raise RefusalError("inconclusive", "tilecheck cannot pass this kind of descriptor")
    return {
        "data_type": DRIVER_DATA_TYPES.get(layout["elem_type"], layout["elem_type"]),
        "element_bytes": layout["elem_size"],
        "swizzle": layout["swizzle"],
        "box": list(layout["block_size"]),
        "padded_fp4": bool(layout["fp4_padded"]),
    }


def describe(target: str, options: Any, metadata: Json, sizes: list[int], declared: int) -> Json:
    import triton

    scratch = [metadata.get(f"{kind}_scratch_size") or 0 for kind in ("global", "profile")]
    if not 0 <= len(sizes) - declared <= len(scratch):
        raise RefusalError("inconclusive", "the kernel has hidden parameters of unknown use")
    cluster = list(metadata.get("cluster_dims") or ())
    if math.prod(cluster) != options.num_ctas or not cluster:
        cluster = [options.num_ctas, 1, 1]
    return {
        "name": metadata["name"],
        "target": target,
        "triton": triton.__version__,
        "options": options_in_effect(options),
        # Warp specialisation adds warps, so the metadata counts and not the option.
        "threads": metadata["num_warps"] * metadata["target"].warp_size,
        "shared_bytes": metadata["shared"],
        "tensor_memory_columns": metadata.get("tmem_size") or 0,
        "cluster": cluster,
        "cooperative": bool(metadata.get("launch_cooperative_grid")),
        "dependent_launch": bool(metadata.get("launch_pdl")),
        "parameter_bytes": sizes[:declared],
        "scratch_bytes": scratch[: len(sizes) - declared],
        "tensor_maps": [tensor_map(each) for each in metadata.get("tensordesc_meta") or ()],
    }
