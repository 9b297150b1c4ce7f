# The program finds the package in one place, in a build tree as in an install tree.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/fakenpu")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/fakenpu/python" SYMBOLIC)

set(plugin "PYTHONPATH=${PROJECT_BINARY_DIR}/share/fakenpu/python" PYTEST_PLUGINS=fakenpu.pytest_plugin)
fakenpu_pytest(pytest/onnxruntime tests/test_onnxruntime.py ENVIRONMENT ${plugin})
fakenpu_pytest(pytest/runs tests/test_pytest_runs.py ENVIRONMENT ${plugin})
fakenpu_pytest(pytest/examples "${PROJECT_SOURCE_DIR}/examples/onnxruntime" ENVIRONMENT ${plugin})
