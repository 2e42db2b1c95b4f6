tilecheck_library(TilecheckIR MLIR
  SOURCES
    EditedText.cpp
    Lexer.cpp
    Module.cpp
    Origins.cpp
    Prescan.cpp
    Print.cpp
    Release.cpp
    Rewriting.cpp
    Source.cpp
    dialect/Syntax.cpp
    dialect/Types.cpp
    dialect/Verify.cpp
    downgrade/DropLayouts.cpp
    downgrade/Flatten.cpp
    downgrade/MissingOps.cpp
    downgrade/Replacements.cpp
    downgrade/Spellings.cpp
    downgrade/Windows.cpp
    upgrade/Bias15.cpp
    upgrade/Meanings.cpp
    upgrade/Reduce.cpp
    upgrade/Respell.cpp
    upgrade/Upgrade.cpp
  USES TilecheckSupport MLIRStatic)

add_subdirectory(dialect)
