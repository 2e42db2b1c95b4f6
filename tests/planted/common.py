"""What the kernels with a planted loss of accuracy share.

A case launches its kernel once, with the loss or with its cure, and gives the output and the same
result from NumPy in f64. The line to blame ends in `# planted`.
"""

import numpy
import torch

CASES = {}
F16, BF16, F32, F8 = torch.float16, torch.bfloat16, torch.float32, torch.float8_e4m3fn


def case(kernel, kind):
    def register(function):
        CASES[kernel.fn.__name__] = kernel, kind, function
        return function

    return register


def tensor(array, dtype=F32):
    return torch.from_numpy(numpy.asarray(array)).to(dtype).cuda()


def normal(*shape, dtype=F32, mean=0.0, scale=1.0, seed=0):
    return tensor(numpy.random.RandomState(seed).normal(mean, scale, shape), dtype)


def uniform(low, high, *shape, dtype=F32, seed=0):
    return tensor(numpy.random.RandomState(seed).uniform(low, high, shape), dtype)


def zeros(*shape, dtype=F32):
    return tensor(numpy.zeros(shape), dtype)


def wide(*tensors):
    arrays = [each.cpu().double().numpy() for each in tensors]
    return arrays if len(arrays) > 1 else arrays[0]


def softmax(scores):
    powers = numpy.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
