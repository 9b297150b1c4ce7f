# Source: microsoft/onnxruntime, tools/ci_build/github/apple/coreml_supported_ops.md at 424107a (the NeuralNetwork
#   format), and coreml/builders/helper.cc at 044f3d7 for the size limit.
# Left out: element types other than Pow's, and the conditions that only the operator builders hold. The size limit,
#   documented for inputs, and the rank limit, documented for Reshape, are applied to every tensor.
# This models the documented operator support, not the silicon. The costs are illustrative.
name: coreml
description: Apple Core ML in the NeuralNetwork format, as ONNX Runtime's provider uses it
max_rank: 5
max_dim: 16384
empty_tensors: false
cost: {compute: 0.05, launch: 300, per_byte: 0.02}
ops: [
  Add, ArgMax, BatchNormalization, Cast, Clip, Concat, Div, Flatten, LeakyRelu, LRN, Mul, Reciprocal, ReduceSum, Relu,
  Reshape, Resize, Sigmoid, Squeeze, Sqrt, Sub, Tanh, Transpose,
  AveragePool: {rank: 4},
  GlobalAveragePool: {rank: 4},
  GlobalMaxPool: {rank: 4},
  MaxPool: {rank: 4},
  Conv: {rank: [3, 4], constant: [1, 2]},
  DepthToSpace: {attributes: {mode: [DCR]}},
  Gather: {inputs: {1: {rank: [1, 2, 3, 4, 5]}}},
  Gemm: {constant: [1]},
  MatMul: {constant: [1]},
  # Only the last two axes may be padded.
  Pad: {attributes: {mode: [constant]}, constant: [1, 2, 3],
        any_of: [{rank: [1, 2]}, {rank: 3, keeps_axes: [0]}, {rank: 4, keeps_axes: [0, 1]}, {keeps_axes: [0, 1, 2]}]},
  Pow: {inputs: {0: {dtypes: [float32]}, 1: {dtypes: [float32]}}},
  # The slope is [C,1,1], or one element.
  PRelu: {constant: [1], any_of: [{inputs: {1: {rank: 3, dims: {1: 1, 2: 1}}}},
                                  {inputs: {1: {dims: {0: 1, 1: 1, 2: 1, 3: 1, 4: 1}}}}]},
  Shape: {attributes: {start: [0], end: []}},
  Slice: {constant: [1, 2, 3, 4]},
  ]
