# ONNX's test data, a second ONNX Runtime, and the tools that the tests and examples call.
name: fakenpu-python
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu
  - pytest
  - jsonschema
  - pyyaml
  - parallel
