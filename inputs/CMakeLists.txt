tilecheck_library(TilecheckInputs
  SOURCES Blame.cpp Candidates.cpp Fit.cpp Flow.cpp Guess.cpp MakeUp.cpp Probe.cpp Quality.cpp
          Search.cpp Trial.cpp Uses.cpp
  USES TilecheckInterp)
