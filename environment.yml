# What the first run needs. Linters, Python and PyTorch have environments of their own, in ci/envs/.
name: fakenpu
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=15.3
  - sysroot_linux-64=2.34
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - onnxruntime-cpp=1.24.2=*cpu
  - gtest=1.17.0
  - gmock=1.17.0
  - rapidcheck=2023.4.13
  - benchmark=1.9.5
  - libboost-headers=1.91.0
  - yaml-cpp-static=0.8.0  # static, so that the plugin loads beside any other copy
  - cli11=2.7.2
  - fmt=12.2.0
  - nlohmann_json=3.12.0
