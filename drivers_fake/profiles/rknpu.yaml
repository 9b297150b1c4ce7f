# Source: airockchip/rknn-toolkit2, doc/RKNNToolKit2_OP_Support-2.3.0.md at a8dd54d: what the converter accepts.
#   Static shapes are an assumption of this profile.
# Left out: the compiler's finer limits on sizes and types, which Rockchip lists separately, and Tile's rule against
#   broadcasting. The NPU computes in float16 or in integers, as the model is converted; here it keeps float32.
# This models the documented operator support, not the silicon. The costs are illustrative.
name: rknpu
description: Rockchip's NPU, as RKNN-Toolkit2 2.3.0 converts for it
shapes: static
control_flow: whole
except: [Loop]
cost: {compute: 0.1, launch: 300, per_byte: 0.1}
ops: [
  Add, And, ArgMax, ArgMin, AveragePool, BatchNormalization, Cast, Clip, Concat, Constant, ConstantOfShape, Conv,
  ConvTranspose, Cos, DepthToSpace, DequantizeLinear, Div, Dropout, Elu, Equal, Erf, Exp, Expand, Flatten, Floor,
  Gather, GatherElements, Gemm, GlobalAveragePool, GlobalMaxPool, Greater, GreaterOrEqual, HardSigmoid, HardSwish,
  Identity, InstanceNormalization, LayerNormalization, LeakyRelu, Less, LessOrEqual, Log, LpNormalization, LRN, LSTM,
  MatMul, Max, MaxPool, MaxRoiPool, MaxUnpool, MeanVarianceNormalization, Min, Mish, Mod, Mul, Pad, Pow, PRelu,
  QuantizeLinear, ReduceMax, ReduceMean, ReduceMin, ReduceSum, Relu, Reshape, ReverseSequence, ScatterND, Shape,
  Sigmoid, Sin, Size, Softplus, SpaceToDepth, Split, Sqrt, Squeeze, Sub, Tanh, Transpose, Unsqueeze, Where,
  EyeLike: {constant: [0]},
  If: {constant: [0]},
  Resize: {rank: 4, keeps_axes: [0, 1], attributes: {mode: [nearest, linear]}},
  # These take a batch of one.
  LogSoftmax: &one_batch {inputs: {0: {dims: {0: 1}}}},
  Slice: *one_batch,
  Softmax: *one_batch,
  Tile: *one_batch,
  RoiAlign: {<<: *one_batch, attributes: {mode: [avg]}},
  GRU: {any_of: [{attributes: {layout: [0]}, inputs: {0: {dims: {1: 1}}}}, {<<: *one_batch, attributes: {layout: [1]}}]},
  ]
