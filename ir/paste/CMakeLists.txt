tilecheck_library(TilecheckPaste
  SOURCES DumpLog.cpp Extract.cpp Markup.cpp Paste.cpp Probe.cpp Settings.cpp Unwrap.cpp
  USES TilecheckIR)
