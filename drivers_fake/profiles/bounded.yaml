# Source: no single device. It stands for an NPU that compiles once for a range of shapes, and takes the operators of
#   convolutional networks, transformers, their quantised forms and their shape arithmetic.
# Left out: operators whose output shape depends on values (NonZero, Unique, Compress, NonMaxSuppression), recurrent
#   and random operators, float64 and strings.
# This models a kind of operator support, not any silicon. The costs are illustrative.
name: bounded
description: A generic NPU that needs an upper bound on every dimension
shapes: bounded
dtypes: [float32, float16, bfloat16, int64, int32, int16, uint16, int8, uint8, int4, uint4, bool]
cost: {compute: 0.05, launch: 200, per_byte: 0.05}
ops: [
  Abs, Add, And, ArgMax, ArgMin, Attention, AveragePool, BatchNormalization, Cast, CastLike, Ceil, Clip, Concat,
  Constant, ConstantOfShape, Conv, ConvInteger, ConvTranspose, Cos, CumSum, DepthToSpace, DequantizeLinear, Div,
  Dropout, DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, Flatten, Floor, Gather, GatherElements,
  GatherND, Gelu, Gemm, GlobalAveragePool, GlobalMaxPool, Greater, GreaterOrEqual, GroupNormalization, HardSigmoid,
  HardSwish, Identity, InstanceNormalization, IsInf, IsNaN, LayerNormalization, LeakyRelu, Less, LessOrEqual, Log,
  LogSoftmax, LpNormalization, LRN, MatMul, MatMulInteger, Max, MaxPool, Mean, Min, Mish, Mod, Mul, Neg, Not, Or, Pad,
  Pow, PRelu, QLinearConv, QLinearMatMul, QuantizeLinear, Range, Reciprocal, ReduceL2, ReduceMax, ReduceMean,
  ReduceMin, ReduceProd, ReduceSum, Relu, Reshape, Resize, RMSNormalization, RotaryEmbedding, Round, ScatterElements,
  ScatterND, Selu, Shape, Sigmoid, Sign, Sin, Size, Slice, Softmax, Softplus, SpaceToDepth, Split, Sqrt, Squeeze, Sub,
  Sum, Swish, Tanh, Tile, TopK, Transpose, Trilu, Unsqueeze, Upsample, Where, Xor, com.microsoft.BiasGelu,
  com.microsoft.DequantizeLinear, com.microsoft.FastGelu, com.microsoft.Gelu, com.microsoft.QuantizeLinear,
  com.microsoft.SkipLayerNormalization,
  ]
