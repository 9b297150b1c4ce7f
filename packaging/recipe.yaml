# The versions follow environment.yml. docs/install.md has the command that builds this.
package:
  name: fakenpu
  version: 0.1.0

source:
  path: ..

build:
  python:
    version_independent: true
  script:
    # The Python package alone. The wheel's command gives way to the program itself.
    - $PYTHON -m pip install . --no-deps --no-build-isolation --config-settings wheel.cmake=false
    - rm "$PREFIX/bin/fakenpu"
    - >-
      cmake -S . -B conda-build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DFAKENPU_BUILD_TESTS=OFF -DFAKENPU_INSTALL_DEPENDENCIES=OFF
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build

requirements:
  build:
    - gxx_linux-64 15.3.*
    - sysroot_linux-64 2.34.*
    - cmake 4.4.*
    - ninja 1.13.*
    - patchelf
  host:
    - python 3.11.*
    - pip
    - scikit-build-core 1.1.*
    - libonnx 1.22.0.*
    - libprotobuf 7.35.1.*
    - onnxruntime-cpp ==1.24.2 *cpu
    - fmt 12.2.0.*
    - yaml-cpp-static 0.8.0.*
    - cli11 2.7.2.*
    - nlohmann_json 3.12.0.*
    - libboost-headers 1.91.0.*
    - gtest 1.17.0.*
    - rapidcheck 2023.4.13.*
  run:
    - python >=3.10
    - ${{ pin_compatible("libonnx", upper_bound="x.x.x") }}
    - onnxruntime-cpp >=1.24.2
  ignore_run_exports:
    from_package: [python, gtest, rapidcheck, onnxruntime-cpp, yaml-cpp-static]

tests:
  - files:
      source: [scenarios/boundaries/]
    script:
      - test "$(fakenpu --version)" = "fakenpu $PKG_VERSION"
      - fakenpu replay scenarios
      - fakenpu replay scenarios --target ort
      - fakenpu fuzz --seed 1 --cases 1000
      - python -m fakenpu --version

about:
  summary: Tests NPU offload without an NPU
