# The Python that has PyTorch takes Triton and pytest from the one that the module was built for.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(path ${PROJECT_BINARY_DIR}/python:${Python_SITEARCH})
add_test(NAME Python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${PROJECT_SOURCE_DIR}/.deps/torch/bin/python -m pytest -q --tilecheck tests/python)
set_tests_properties(Python PROPERTIES ENVIRONMENT "PYTHONPATH=${path}")

add_test(NAME Wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${PROJECT_BINARY_DIR})
