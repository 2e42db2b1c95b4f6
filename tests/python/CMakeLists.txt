# The Python that has PyTorch takes Triton and pytest from the one that the module was built for.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(path ${PROJECT_BINARY_DIR}/python:${Python_SITEARCH})
set(pytest ${PROJECT_SOURCE_DIR}/.deps/torch/bin/python -m pytest -q --tilecheck)
add_test(NAME Python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND ${pytest} tests/python)
set_tests_properties(Python PROPERTIES ENVIRONMENT "PYTHONPATH=${path}")

# Gluon changes with each release, so its tests run again with the newest Triton first on the path.
file(STRINGS ${PROJECT_SOURCE_DIR}/tools/setup/newest.txt pin REGEX "^triton==")
set(version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
set(newest ${PROJECT_SOURCE_DIR}/.deps/newest/lib/python${version}/site-packages)
add_test(NAME NewestTriton WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${pytest} tests/python/test_gluon.py)
set_tests_properties(NewestTriton PROPERTIES
  ENVIRONMENT "PYTHONPATH=${newest}:${path};TESTED_TRITON=${pin}")

add_test(NAME Wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${PROJECT_BINARY_DIR})
