# PyTorch, for examples/torch_fx alone. Nothing else in fakenpu needs it.
name: fakenpu-torch
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
