# PyTorch, for `--target torch-fx`.
name: fakenpu-torch-fx
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - numpy
  - pytest
