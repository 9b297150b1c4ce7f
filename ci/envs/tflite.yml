# TensorFlow Lite, for `--target tflite` and the tests of the delegate.
name: fakenpu-tflite
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - tensorflow-cpu=2.19.1
  - pytest
