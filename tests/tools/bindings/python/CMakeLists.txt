# The Python package as pip installs it. A sanitized library cannot be loaded into an ordinary interpreter.
if(REDOFLOW_SANITIZE)
  return()
endif()

set(venv ${CMAKE_CURRENT_BINARY_DIR}/venv)
add_test(NAME python.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${venv} ${REDOFLOW_WERROR})
set_tests_properties(python.install PROPERTIES LABELS python FIXTURES_SETUP python_package TIMEOUT 1200)

# tests/CMakeLists.txt sets `scripts` to this folder's tests.
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME python.${name} COMMAND ${venv}/bin/python -B -m pytest ${pytest_options} ${script})
  set_tests_properties(python.${name} PROPERTIES
    LABELS python
    FIXTURES_REQUIRED python_package
    TIMEOUT 300
    ENVIRONMENT "${pytest_environment}")
endforeach()
