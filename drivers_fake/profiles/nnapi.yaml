# Source: onnxruntime/onnxruntime-qnn at cee6c0d. The operator builders under onnxruntime/core/providers/nnapi, and the
#   selectors of quantised groups under onnxruntime/core/optimizer/qdq_transformer. The feature level is 30 or later.
# Left out: the uint8 input of a Concat, MaxPool, Resize or Transpose must come from the same partition, where here it
#   may come from any node that the device claims. The provider's flags, such as the one that allows float16. It asks
#   for channels last: add `layout: nhwc` to have ONNX Runtime rewrite the graph. Whatever NNAPI refuses at compile.
# This models the provider's checks, not the silicon. The costs are illustrative.
name: nnapi
description: Android NNAPI, as ONNX Runtime's provider uses it
runtime: onnxruntime
shapes: static
control_flow: none
dtypes: [float32, int32, uint8, int8]
stops_at: [NonMaxSuppression]
not_alone: [Flatten, Identity, Reshape]
constant_partitions: false
cost: {compute: 0.1, launch: 200, per_byte: 0.05}
ignored_options: [partitioning_stop_ops]
ops:
  # Element by element. Most operators take float32 only, and have no quantised form.
  - Identity: &float {inputs: {0: &float32 {dtypes: [float32]}}, quantised: []}
  - Relu: *float
  - Abs: &unary {<<: *float, min_opset: 6}
  - Elu: *unary
  - Exp: *unary
  - Floor: *unary
  - Log: *unary
  - Neg: *unary
  - Sin: *unary
  - Sqrt: *unary
  - Tanh: *unary
  - LeakyRelu: {<<: *unary, rank: &one_to_four [1, 2, 3, 4]}
  - Sigmoid: {<<: *unary, rank: *one_to_four}
  - Cast: {<<: *unary, attributes: {to: [1, 6]}}  # float32, int32
  - Clip:
      <<: *float
      constant: [1, 2]
      require:
        the range must be 0 to 6, or -1 to 1: >-
          inputs.count == 3 and (in1.values == 0 and in2.values == 6 or in1.values == -1 and in2.values == 1)
          or min == 0 and max == 6 or min == -1 and max == 1
  - Max: &min_max {<<: *unary, require: {it must have two inputs: inputs.count == 2}}
  - Min: *min_max
  - Sub: &binary
      min_opset: 7
      inputs: {0: &operand {dtypes: [float32], rank: &up_to_four [0, 1, 2, 3, 4]}, 1: *operand}
      quantised: []
  - Div: *binary
  - Pow: *binary
  - PRelu: {<<: *binary, min_opset: 0}
  - Add: &add
      <<: *binary
      quantised: &all_uint8
        - require:
            <<: &uint8_result
              the output must be uint8, with one constant scale and zero point: out0.dtype == uint8 and out0.per_tensor
            the inputs must be uint8, with one constant scale and zero point: >-
              inputs.dtype == uint8 and inputs.per_tensor
  - Mul: *add

  # Shapes and layout.
  - Flatten: {<<: *float, rank: *one_to_four, require: {only one output axis may be empty: max(out0.shape) > 0}}
  - Squeeze: &squeeze {<<: *float, rank: *one_to_four, constant: [1]}
  - Unsqueeze: *squeeze
  - DepthToSpace: {<<: *float, rank: 4, attributes: {mode: [DCR]}}
  # `dtypes` refuses int64 indices unless they are constant.
  - Gather: {<<: *float, rank: *one_to_four, require: &not_empty {the input must not be empty: in0.size > 0}}
  - Slice:
      <<: *float
      min_opset: 10
      rank: *up_to_four
      constant: [1, 2, 3, 4]
      require:
        <<: *not_empty
        with steps, the axes must be given too: in3.present or not in4.present
  - Split:
      <<: *float
      min_opset: 13
      constant: [1]
      require:
        the parts must be equal: in0.shape[axis] % outputs.count == 0 and in1.values == in1.values[0]
  - Pad:
      <<: *float
      min_opset: 11
      rank: *one_to_four
      constant: [1, 2]
      attributes: {mode: [constant]}
      inputs: {0: *float32, 1: {min_value: 0}}
      require:
        <<: *not_empty
        with axes, the constant value must be given too: in2.present or not in3.present
  - Reshape:
      min_opset: 5
      rank: *one_to_four
      constant: [1]
      inputs: {0: *float32}
      require:
        a 0 in the new shape must copy a size above 0: in1.values != 0 or allowzero == 0 and in0.size > 0
      quantised: &uint8_in_and_out
        - require: &uint8_ends
            <<: *uint8_result
            input 0 must be uint8, with one constant scale and zero point: in0.dtype == uint8 and in0.per_tensor
  # A bare uint8 tensor has no scale, so NNAPI must learn that from the node which makes it.
  - Transpose:
      rank: *one_to_four
      inputs: {0: &float32_or_uint8 {dtypes: [float32, uint8]}}
      require: &scale_is_known
        a uint8 input must come from a node on the device: >-
          in0.dtype != uint8 or in0.scale.present or in0.computed and in0.writer.claimed
      quantised: *uint8_in_and_out
  - Concat:
      rank: *one_to_four
      inputs: {0: *float32_or_uint8}
      require:
        uint8 inputs must come from nodes on the device: >-
          in0.dtype != uint8 or in0.scale.present or inputs.computed and inputs.writer.claimed
      quantised: *all_uint8
  - Resize:
      min_opset: 11
      rank: 4
      constant: [2, 3]
      inputs: {0: *float32_or_uint8}
      attributes:
        mode: [linear, nearest]
        exclude_outside: [0]
        antialias: [0]
        axes: []
        keep_aspect_ratio_policy: [stretch]
      any_of:
        - attributes: {mode: [linear], coordinate_transformation_mode: [asymmetric, half_pixel, align_corners]}
        - attributes: {mode: [nearest], coordinate_transformation_mode: [asymmetric], nearest_mode: [floor]}
      # The channels may be first or last.
      require:
        <<: *scale_is_known
        the batch and the channels must keep their sizes: >-
          in2.values[0] == 1 and (in2.values[1] == 1 or in2.values[3] == 1)
          and out0.shape[0] == in0.shape[0] and (out0.shape[1] == in0.shape[1] or out0.shape[3] == in0.shape[3])
        scales below 1 must divide both height and width by whole factors: >-
          in2.values >= 1
          or whole(1 / in2.values) and whole(in0.shape * in2.values) and (in2.values[2:] < 1 or in2.values[1:3] < 1)
      quantised: *uint8_in_and_out

  # Pooling, normalisation and reduction.
  - GlobalAveragePool: &image {<<: *float, rank: 4}
  - GlobalMaxPool: *image
  - LRN: *image
  - AveragePool:
      rank: 4
      inputs: {0: *float32}
      attributes: {ceil_mode: [0], count_include_pad: [0], dilations: [1]}
      quantised:
        - require:
            <<: *uint8_ends
            input and output must have the same scale and zero point: >-
              in0.scale.values == out0.scale.values and sum(in0.zero_point.values) == sum(out0.zero_point.values)
  - MaxPool:
      rank: 4
      inputs: {0: *float32_or_uint8}
      attributes: {ceil_mode: [0], storage_order: [0], dilations: [1]}
      require: {<<: [*scale_is_known, &one_output {it must have one output: outputs.count == 1}]}
      quantised: []
  - BatchNormalization:
      <<: *float
      min_opset: 7
      rank: *up_to_four
      constant: [1, 2, 3, 4]
      attributes: {spatial: [1]}
      require: *one_output
  - ReduceMean: {<<: *float, rank: *one_to_four, constant: [1], attributes: {noop_with_empty_axes: [0]}}
  - Softmax:
      inputs: {0: *float32}
      require:
        from opset 13, the rank must be at most 4: opset < 13 or in0.rank <= 4
      quantised:
        - require:
            <<: *uint8_ends
            the output must have scale 1/256 and zero point 0: >-
              out0.scale.values == 1 / 256 and out0.zero_point.values == 0

  # Convolution and matrices.
  - Conv:
      rank: 4
      constant: [1]
      inputs: {0: *float32}
      require:
        a grouped convolution may be dilated only if it is depthwise: dilations == 1 or group == 1 or in1.shape[1] == 1
      quantised: &quantised_weights
        - constant: [2]
          require:
            <<: *uint8_ends
            the weights must be uint8 with one scale, or int8 with zero point 0 and one scale or one a row: >-
              in1.dtype == uint8 and in1.per_tensor
              or in1.dtype == int8 and in1.scale.constant and in1.zero_point.constant and in1.zero_point.values == 0
              and (in1.per_tensor or in1.scale.shape[0] == in1.shape[0])
  - Gemm:
      min_opset: 7
      inputs: {0: *float32}
      attributes: {transA: [0], alpha: [1], beta: [1]}
      require:
        input 1 must be constant, or transposed: in1.constant or transB == 1
        the bias must be one full row: in2.rank > 0 and in2.shape[:-1] == 1 and in2.shape[-1] == out0.shape[1]
      quantised: *quantised_weights
  - MatMul:
      inputs: {0: *float32}
      require:
        it must multiply a matrix by a constant matrix, or two batches of the same shape: >-
          inputs.rank == 2 and in1.constant
          or in0.rank > 2 and in0.rank == in1.rank and in0.shape[:-2] == in1.shape[:-2]
      quantised:
        - rank: 2
          require:
            <<: *uint8_ends
            the weights must have one scale, and be uint8, or int8 with zero point 0: >-
              in1.per_tensor and (in1.dtype == uint8 or in1.dtype == int8 and in1.zero_point.values == 0)

  # Operators that carry their own scales and zero points.
  - QuantizeLinear: {require: *uint8_result}
  - com.microsoft.QuantizeLinear: {require: *uint8_result}
  - DequantizeLinear: &dequantise
      require:
        the input must be uint8, with one constant scale and zero point: in0.dtype == uint8 and in0.per_tensor
  - com.microsoft.DequantizeLinear: *dequantise
  - com.microsoft.QLinearAdd: &quantised_pair
      constant: [1, 2, 4, 5, 6, 7]
      inputs: {0: &uint8_operand {dtypes: [uint8], rank: *up_to_four}, 3: *uint8_operand}
  - com.microsoft.QLinearMul: *quantised_pair
  - QLinearConv:
      rank: 4
      constant: [1, 2, 3, 4, 5, 6, 7, 8]
      inputs: {0: &uint8 {dtypes: [uint8]}, 7: *uint8}
      require:
        the weights must be uint8 with one scale, or int8 with zero point 0: >-
          in3.dtype == uint8 and in4.size == 1 and in5.size == 1 or in3.dtype == int8 and in5.values == 0
        a grouped convolution may be dilated only if it is depthwise: dilations == 1 or group == 1 or in3.shape[1] == 1
  - QLinearMatMul:
      rank: 2
      constant: [1, 2, 3, 4, 5, 6, 7]
      inputs: {0: *uint8, 3: {rank: 2}, 7: *uint8}
      require:
        each tensor must have one scale and zero point: '[in1.size, in2.size, in4.size, in5.size, in6.size] == 1'
        int8 weights must have zero point 0: in3.dtype == uint8 or in5.values == 0
  - com.microsoft.QLinearSigmoid:
      constant: [1, 2, 3, 4]
      inputs: {0: *uint8}
      require:
        the output must have scale 1/256 and zero point 0: in3.values == 1 / 256 and in4.values == 0
  - com.microsoft.QLinearAveragePool:
      rank: 4
      constant: [1, 2, 3, 4]
      inputs: {0: *uint8}
      require:
        ceil_mode and count_include_pad must be 0: ceil_mode == 0 and count_include_pad == 0
        input and output must have the same scale and zero point: >-
          in1.values == in3.values and sum(in2.values) == sum(in4.values)

# ONNX Runtime fuses these whether or not NNAPI has a quantised form of them. Where it has none, the group is refused.
fuses:
  - Abs: &same_type {require: {input 0 must be quantised as the output is: in0.dtype == out0.dtype}}
  - {Asin: *same_type, Atan: *same_type, AveragePool: *same_type, Ceil: *same_type, Clip: *same_type, Cos: *same_type,
     CumSum: *same_type, DepthToSpace: *same_type, Elu: *same_type, Exp: *same_type, Floor: *same_type,
     Gelu: *same_type, GlobalAveragePool: *same_type, GlobalMaxPool: *same_type, HardSigmoid: *same_type,
     HardSwish: *same_type, LeakyRelu: *same_type, Log: *same_type, LogSoftmax: *same_type,
     LpNormalization: *same_type, LRN: *same_type, Neg: *same_type, Pad: *same_type, Reciprocal: *same_type,
     ReduceMax: *same_type, ReduceMean: *same_type, ReduceMin: *same_type, ReduceProd: *same_type,
     ReduceSum: *same_type, Relu: *same_type, Round: *same_type, Sigmoid: *same_type,
     Sign: *same_type, Sin: *same_type, Slice: *same_type, Softmax: *same_type, SpaceToDepth: *same_type,
     Sqrt: *same_type, Tanh: *same_type, com.microsoft.Gelu: *same_type}
  - Add: &all_same_type {require: {every input must be quantised as the output is: inputs.dtype == out0.dtype}}
  - {Concat: *all_same_type, Div: *all_same_type, Einsum: *all_same_type, GridSample: *all_same_type,
     Max: *all_same_type, Min: *all_same_type, Mul: *all_same_type, Pow: *all_same_type, PRelu: *all_same_type,
     RMSNormalization: *all_same_type, Sub: *all_same_type}
  - {ArgMax, ArgMin}
  - Equal: &comparison {require: {both inputs must be quantised to one type: in0.dtype == in1.dtype}}
  - {Greater: *comparison, GreaterOrEqual: *comparison, Less: *comparison, LessOrEqual: *comparison}
  - Where: {require: {both choices must be quantised as the output is: '[in1.dtype, in2.dtype] == out0.dtype'}}
  - ScatterElements: {require: {data and updates must be quantised alike: '[in0.dtype, in2.dtype] == out0.dtype'}}
  - Reshape: &same_scale
      require: &moves_elements
        input and output must be quantised alike: >-
          in0.dtype == out0.dtype and in0.per_tensor and out0.per_tensor and not has_activation
          and in0.zero_point.present and out0.zero_point.present
          and in0.scale.values == out0.scale.values and in0.zero_point.values == out0.zero_point.values
  - {Expand: *same_scale, Flatten: *same_scale, Gather: *same_scale, GatherElements: *same_scale, Resize: *same_scale,
     Squeeze: *same_scale, Tile: *same_scale, Transpose: *same_scale, Unsqueeze: *same_scale}
  - MaxPool: {min_opset: 12, require: {<<: *moves_elements, the opset must be at most 21: opset <= 21}}
  - Split: {require: {the outputs must be quantised as input 0 is: outputs.dtype == in0.dtype and not has_activation}}
  - Conv: &weighted
      require:
        every input must be quantised, and a bias to int32: inputs.scale.count == inputs.count and in2.dtype == int32
        input 0 must be quantised as the output is: in0.dtype == out0.dtype
  - {ConvTranspose: *weighted, Gemm: *weighted, InstanceNormalization: *weighted, LayerNormalization: *weighted,
     MatMul: *weighted}
  - BatchNormalization:
      require:
        inputs 0 to 2 must be quantised, and input 0 as the output is: >-
          inputs.scale.count >= 3 and in0.dtype == out0.dtype
