"""Trains a small Llama with Liger's kernels for one step under `torch.compile`, and compares its
loss and gradients with those of eager mode, and of the plain model on the CPU.

It needs PyTorch, `transformers` and `liger-kernel`. Run it with `python -m tilecheck`.
"""

from __future__ import annotations

import copy
import time
from typing import Any

import torch
from liger_kernel.transformers import apply_liger_kernel_to_llama
from transformers import LlamaConfig, LlamaForCausalLM


def train(model: Any, tokens: Any) -> list[Any]:
    """The loss, the gradients and the new weights."""
    loss = model(input_ids=tokens, labels=tokens).loss
    loss.backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    weights = list(model.parameters())
    return [one.detach().cpu() for one in (loss, *(w.grad for w in weights), *weights)]


def main() -> None:
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=512,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    plain, tokens = LlamaForCausalLM(config), torch.randint(512, (2, 64))
    expected = train(copy.deepcopy(plain), tokens)
    apply_liger_kernel_to_llama()
    for name, wrap in ("eager", lambda model: model), ("compiled", torch.compile):
        model = LlamaForCausalLM(config).cuda()
        model.load_state_dict(plain.state_dict())
        start = time.perf_counter()
        actual = train(wrap(model), tokens.cuda())
        seconds = time.perf_counter() - start
        torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)
        worst = max((a - b).abs().max().item() for a, b in zip(actual, expected, strict=True))
        print(f"{name}: loss {actual[0]:.6f}, within {worst:.1e} of the last, in {seconds:.1f} s")
        expected = actual


if __name__ == "__main__":
    main()
