set(fast_paths
  fast/Access.cpp fast/Combine.cpp fast/Dot.cpp fast/Elementwise.cpp fast/Folded.cpp
  fast/Footprint.cpp fast/Orders.cpp fast/RowCode.cpp)

tilecheck_library(TilecheckInterp
  SOURCES
    Interpreter.cpp
    LegalResults.cpp
    batch/Audit.cpp
    batch/Batches.cpp
    batch/Journal.cpp
    chip/Allocation.cpp
    chip/Chip.cpp
    chip/MBarrier.cpp
    chip/Views.cpp
    engine/Diagnose.cpp
    engine/Executable.cpp
    engine/Frame.cpp
    engine/Machine.cpp
    engine/Partitions.cpp
    engine/Scheduler.cpp
    explain/LaneFlow.cpp
    explain/NonFinite.cpp
    explain/Origin.cpp
    ${fast_paths}
    memory/Handovers.cpp
    memory/History.cpp
    memory/Memory.cpp
    memory/Shadow.cpp
    memory/StoredValue.cpp
    ops/AddressDoubts.cpp
    ops/Apply.cpp
    ops/Atomic.cpp
    ops/Check.cpp
    ops/Conversion.cpp
    ops/Elementwise.cpp
    ops/Float.cpp
    ops/Indexing.cpp
    ops/Integer.cpp
    ops/LoadStore.cpp
    ops/Merging.cpp
    ops/Select.cpp
    ops/Shape.cpp
    ops/Source.cpp
    ops/Targets.cpp
    ops/chip/ChipMemory.cpp
    ops/chip/Phases.cpp
    ops/chip/Queues.cpp
    ops/chip/TensorMaps.cpp
    ops/combine/Combine.cpp
    ops/combine/Combiner.cpp
    ops/combine/Orders.cpp
    ops/dot/Dot.cpp
    ops/dot/DotBounds.cpp
    ops/dot/MatrixProduct.cpp
    ops/dot/Scaling.cpp
    plan/Analysis.cpp
    plan/BodyFacts.cpp
    range/Arithmetic.cpp
    range/DotSum.cpp
    range/IntRules.cpp
    range/Interval.cpp
    range/Legal.cpp
    range/Loose.cpp
    range/Sum.cpp
    tile/Affine.cpp
    tile/Packing.cpp
    tile/Rearrange.cpp
    tile/Storage.cpp
    tile/Tile.cpp
  USES TilecheckSupport TilecheckCase TilecheckPtx TilecheckIR)
target_link_libraries(TilecheckInterp PRIVATE Threads::Threads)

tilecheck_vectorise(${fast_paths} explain/NonFinite.cpp ops/Conversion.cpp ops/Elementwise.cpp
  ops/Float.cpp ops/Integer.cpp ops/Select.cpp ops/dot/Dot.cpp ops/dot/MatrixProduct.cpp
  tile/Affine.cpp tile/Packing.cpp tile/Rearrange.cpp tile/Tile.cpp library/FloatKernels.cpp)

add_subdirectory(library)
add_subdirectory(lower)
