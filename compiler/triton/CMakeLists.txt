set(TILECHECK_SETUP_PYTHON "" CACHE FILEPATH "The Python with Triton that set-up makes")

tilecheck_library(TilecheckTriton USES TilecheckCompiledKernel)
target_compile_definitions(TilecheckTriton PRIVATE "SETUP_PYTHON=\"${TILECHECK_SETUP_PYTHON}\"")
# Each module comes after those that it imports. The last has `main`.
tilecheck_embed(TilecheckTriton worker/protocol.py worker/options.py worker/launch.py
  worker/tracing.py worker/stack.py worker/assemblers.py worker/unoptimised.py
  worker/compilation.py worker/server.py)
