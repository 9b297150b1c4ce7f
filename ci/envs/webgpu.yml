# A Vulkan driver that needs no GPU, for ONNX Runtime's WebGPU provider, and Node.js to fetch a library that has it.
name: fakenpu-webgpu
channels: [conda-forge, nodefaults]
dependencies:
  - mesa-lavapipe=26.2.3
  - libvulkan-loader
  - nodejs=22
