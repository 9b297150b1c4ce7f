# Source: microsoft/onnxruntime, tools/ci_build/github/apple/coreml_supported_mlprogram_ops.md at 1b64388, and
#   coreml/builders/helper.cc at 044f3d7 for the size limit.
# Left out: Resize's rules, which the source does not list; element types other than Pow's; the epsilon that the device
#   adds in Reciprocal; ConvTranspose's rule on kernel_shape. The size limit, documented for inputs, and the rank
#   limit, documented for Reshape, are applied to every tensor.
# This models the documented operator support, not the silicon. The costs are illustrative.
name: coreml-mlprogram
description: Apple Core ML in the ML Program format, as ONNX Runtime's provider uses it
max_rank: 5
max_dim: 16384
empty_tensors: false
cost: {compute: 0.05, launch: 300, per_byte: 0.02}
ops: [
  Add, Clip, Concat, Div, LeakyRelu, MatMul, Mul, Reciprocal, Relu, Reshape, Resize, Sigmoid, Sqrt, Sub, Tanh,
  Transpose,
  AveragePool: {rank: 4},
  GlobalAveragePool: {rank: 4},
  GlobalMaxPool: {rank: 4},
  MaxPool: {rank: 4},
  Conv: {rank: [3, 4], constant: [2]},
  ConvTranspose: {constant: [1, 2], attributes: {auto_pad: [NOTSET, VALID], output_padding: [0], output_shape: []}},
  DepthToSpace: {any_of: [{attributes: {mode: [DCR]}}, {inputs: {0: {shapes: static}}}]},
  Gemm: {constant: [1]},
  GridSample: {rank: 4, attributes: {mode: [linear, bilinear]},
               any_of: [{attributes: {padding_mode: [zeros, border]}}, {attributes: {align_corners: [1]}}]},
  Pow: {inputs: {0: {dtypes: [float32]}, 1: {dtypes: [float32]}}},
  Slice: {constant: [1, 2, 3, 4]},
  Split: {constant: [1]},
  ]
