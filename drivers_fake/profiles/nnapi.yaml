# Source: microsoft/onnxruntime, tools/ci_build/github/android/nnapi_supported_ops.md at 045ee20, and the operator
#   builders under onnxruntime/core/providers/nnapi. The feature level is taken to be 30 or later.
# Left out: rules about whole partitions (no lone Reshape, Flatten or Identity; uint8 inputs made in the same
#   partition; boundary types), stop operators, external data, opset ranges other than Resize's, negative pads given
#   as an attribute, and which operators may form a quantised group.
# This models the documented operator support, not the silicon. The costs are illustrative.
name: nnapi
description: Android NNAPI, as ONNX Runtime's provider uses it
shapes: static
control_flow: none
dtypes: [float32, int32, uint8, int8]
cost: {compute: 0.1, launch: 200, per_byte: 0.05}
ops:
  - Abs: &float {inputs: {0: {dtypes: [float32]}}}
  - Add: *float
  - BatchNormalization: *float
  - Cast: *float
  - Div: *float
  - Elu: *float
  - Exp: *float
  - Flatten: *float
  - Floor: *float
  - Identity: *float
  - Log: *float
  - LRN: *float
  - MatMul: *float
  - Max: *float
  - Min: *float
  - Mul: *float
  - Neg: *float
  - Pow: *float
  - PRelu: *float
  - Relu: *float
  - Reshape: *float
  - Sigmoid: *float
  - Sin: *float
  - Slice: *float
  - Softmax: *float
  - Sqrt: *float
  - Sub: *float
  - Tanh: *float
  - Concat: &float_or_uint8 {inputs: {0: {dtypes: [float32, uint8]}}}
  - Transpose: *float_or_uint8

  - AveragePool: {<<: *float, rank: 4}
  - GlobalAveragePool: {<<: *float, rank: 4}
  - GlobalMaxPool: {<<: *float, rank: 4}
  - MaxPool: {<<: *float_or_uint8, rank: 4}
  - Clip: {<<: *float, constant: [1, 2]}
  - Conv: {<<: *float, rank: 4, constant: [1, 2]}
  - DepthToSpace: {<<: *float, attributes: {mode: [DCR]}}
  - Gather: {<<: *float, any_of: [{constant: [1]}, {inputs: {1: {dtypes: [int32]}}}]}
  - Gemm: {<<: *float, any_of: [{constant: [1]}, {attributes: {transB: [1]}}]}
  - Pad:
      attributes: {mode: [constant]}
      constant: [1, 2]
      inputs: {0: {dtypes: [float32]}, 1: {min_value: 0}}
  - Resize:
      <<: *float_or_uint8
      min_opset: 11
      rank: 4
      constant: [2, 3]
      keeps_axes: [0, 1]
      attributes:
        mode: [linear, nearest]
        exclude_outside: [0]
        antialias: [0]
        axes: []
        keep_aspect_ratio_policy: [stretch]
      any_of:
        - attributes: {mode: [linear], coordinate_transformation_mode: [asymmetric, half_pixel, align_corners]}
        - attributes: {mode: [nearest], coordinate_transformation_mode: [asymmetric], nearest_mode: [floor]}
  - Squeeze: {<<: *float, constant: [1]}
  - Unsqueeze: {<<: *float, constant: [1]}

  # Scales and zero points are constants.
  - QuantizeLinear: {constant: [1, 2]}
  - DequantizeLinear: {constant: [1, 2]}
  - QLinearConv:
      rank: 4
      constant: [1, 2, 3, 4, 5, 6, 7, 8]
      inputs: {0: &uint8 {dtypes: [uint8]}}
      any_of:  # only int8 weights may be quantised per channel, and then without zero points
        - inputs: {3: {dtypes: [uint8, int8]}, 4: &per_tensor {dims: {0: 1}}}
        - inputs: {3: {dtypes: [int8]}, 5: {min_value: 0, max_value: 0}}
  - QLinearMatMul: &quantised_pair
      constant: [1, 2, 4, 5, 6, 7]
      inputs: {0: *uint8, 1: *per_tensor, 3: *uint8, 4: *per_tensor}
  - com.microsoft.QLinearAdd: *quantised_pair
  - com.microsoft.QLinearSigmoid: {constant: [1, 2, 3, 4]}
  - com.microsoft.QLinearAveragePool: {rank: 4, constant: [1, 2, 3, 4]}
