# Source: onnxruntime/onnxruntime-qnn, docs/execution-providers/QNN-ExecutionProvider.md at 3048cae, for ONNX Runtime
#   1.18 or later; microsoft/onnxruntime pull request 16700 for Softmax and the reductions. Reshape is not in the
#   source's table, and is added here.
# Left out: element types other than MatMul's (float32 is taken, as under the option that runs it as float16), negative
#   Gather indices that are not constant, and rules about whole partitions (no lone QuantizeLinear or
#   DequantizeLinear; those at the edge of the graph stay on the CPU).
# This models the documented operator support, not the silicon. The costs are illustrative.
name: qnn-htp
description: Qualcomm's Hexagon Tensor Processor, as ONNX Runtime's QNN provider uses it
shapes: static
control_flow: none
cost: {compute: 0.03, launch: 400, per_byte: 0.05}
ops: [
  Abs, Add, And, ArgMax, ArgMin, Asin, Atan, AveragePool, BatchNormalization, Cast, Clip, Concat, Conv, ConvTranspose,
  Cos, DepthToSpace, DequantizeLinear, Div, Elu, Equal, Exp, Expand, Flatten, Floor, Gelu, Gemm, GlobalAveragePool,
  Greater, GreaterOrEqual, GridSample, HardSwish, InstanceNormalization, LayerNormalization, LeakyRelu, Less,
  LessOrEqual, Log, LogSoftmax, LRN, Max, MaxPool, Min, Mul, Neg, Not, Or, Pad, Pow, PRelu, QuantizeLinear, Relu,
  Reshape, Resize, Round, Sigmoid, Sign, Sin, Slice, SpaceToDepth, Split, Sqrt, Squeeze, Sub, Tanh, Tile, TopK,
  Transpose, Unsqueeze, Where, com.microsoft.DequantizeLinear, com.microsoft.Gelu, com.microsoft.QuantizeLinear,
  Gather: {inputs: {1: {min_value: 0}}},
  LpNormalization: {attributes: {p: [2]}},
  MatMul: {any_of: [{inputs: {0: {dtypes: [uint8]}, 1: {dtypes: [uint8, uint16]}}},
                    {inputs: {0: {dtypes: [uint16]}, 1: {dtypes: [uint8]}}}]},
  ReduceMax: &reduction {rank: [0, 1, 2, 3, 4]},
  ReduceMean: *reduction,
  ReduceMin: *reduction,
  ReduceProd: *reduction,
  ReduceSum: *reduction,
  # Only along the last axis.
  Softmax: {any_of: [{attributes: {axis: [-1]}}, {rank: 1, attributes: {axis: [0]}}, {rank: 2, attributes: {axis: [1]}},
                     {rank: 3, attributes: {axis: [2]}}, {rank: 4, attributes: {axis: [3]}},
                     {rank: 5, attributes: {axis: [4]}}]},
  ]
