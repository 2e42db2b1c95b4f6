# lit comes with the Python that set-up makes, and need not exist until the tests run.
if(TILECHECK_SETUP_PYTHON)
  set(python ${TILECHECK_SETUP_PYTHON})
else()
  set(python python3)
endif()

find_program(FILECHECK FileCheck REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_test(NAME Lit COMMAND ${python} -c "from lit.main import main; main()"
                          --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})
