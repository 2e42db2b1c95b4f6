// A HIP runtime that Triton refuses. It lacks what HIP 6 has added, and must never be started.
#include <cstdlib>

extern "C" int hipInit(unsigned) { std::abort(); }
