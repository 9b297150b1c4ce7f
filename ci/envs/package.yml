# What builds the conda package and the wheel.
name: fakenpu-package
channels: [conda-forge, nodefaults]
dependencies:
  - rattler-build=0.63
  - python=3.11
  - python-build
  - scikit-build-core=1.1
  - wheel
