# For benchmarks/models/export.py alone: no test needs it.
name: fakenpu-export
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13.0
  - torchvision=0.28.0=cpu*
  - transformers=5.17.0
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu
  - sympy=1.14
