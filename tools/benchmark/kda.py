"""One launch of a kernel of flash-linear-attention, for the table that docs/table.md shows."""

import torch
from fla.ops.kda.chunk_bwd import chunk_kda_bwd_wy_dqkg_fused

CHUNKS, CHUNK, HEADS, WIDTH = 2, 64, 2, 64


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(1, *shape).to("cuda", torch.bfloat16)


torch.manual_seed(0)
tokens = CHUNKS * CHUNK, HEADS
chunk_kda_bwd_wy_dqkg_fused(
    **{name: normal(*tokens, WIDTH) for name in ("q", "k", "v", "v_new", "do", "dv")},
    **{name: normal(CHUNKS, HEADS, WIDTH, WIDTH) for name in ("h", "dh")},
    g=(-torch.rand(1, *tokens, WIDTH) / 16).cumsum(1).cuda(),
    beta=normal(*tokens).sigmoid(),
    A=normal(*tokens, CHUNK) / 8,
    scale=WIDTH**-0.5,
)
