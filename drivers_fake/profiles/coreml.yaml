# Source: onnxruntime/onnxruntime-qnn at cee6c0d. The operator builders under onnxruntime/core/providers/coreml, for
#   the NeuralNetwork format, with the provider's default options.
# Left out: the provider takes the parameters of BatchNormalization and Pad from inputs that have defaults too.
#   Whatever Core ML itself refuses, and its own choice between the Neural Engine, the GPU and the CPU, which decides
#   the precision.
#   The provider's options change nothing: choose the profile of your ModelFormat.
# This models the provider's checks, not the silicon. The costs are illustrative.
name: coreml
description: Apple Core ML in the NeuralNetwork format, as ONNX Runtime's provider uses it
runtime: onnxruntime
max_rank: 5
empty_tensors: false
control_flow: none
fuses: []  # it takes the operator of a quantised group, and leaves the conversions to the CPU
cost: {compute: 0.05, launch: 300, per_byte: 0.02}
ignored_options:
  [AllowLowPrecisionAccumulationOnGPU, EnableOnSubgraphs, MLComputeUnits, ModelCacheDirectory, ModelFormat,
   ProfileComputePlan, RequireStaticInputShapes, SpecializationStrategy]
ops:
  # Element by element.
  - Reciprocal: &float {inputs: {0: &float32 {dtypes: [float32]}}}
  - Sqrt: *float
  - LeakyRelu: &activation {<<: *float, min_opset: 6}
  - Relu: *activation
  - Sigmoid: *activation
  - Tanh: *activation
  - PRelu:
      <<: *activation
      rank: [3, 4]
      constant: [1]
      require:
        the number of channels must be fixed: known(in0.shape[-3])
        the slope must have the shape [C,1,1] or one element: in1.size == 1 or in1.rank == 3 and in1.shape[1:] == 1
        a single slope needs more than one channel: in1.size > 1 or in0.shape[-3] > 1
  - Clip:
      <<: *float
      constant: [1, 2]
      require:
        the ends of the range must differ: min != max and (inputs.count < 3 or in1.values != in2.values)
  - Add: &binary {<<: *float, min_opset: 7}
  - Div: *binary
  - Mul: *binary
  - Sub: *binary
  - Pow: {min_opset: 7, inputs: {0: *float32, 1: *float32}}
  - Cast:
      attributes: {to: [6]}  # int32
      require:
        it must follow an ArgMax on the device: in0.producer == ArgMax and in0.writer.claimed

  # Shapes and layout.
  - Transpose: *float
  - Flatten: {<<: *float, rank: [1, 2, 3, 4, 5]}
  - Squeeze: {<<: *float, constant: [1], require: &axes_not_empty {the axes must not be an empty list: in1.size > 0}}
  - Shape: {<<: *float, attributes: {start: [0], end: []}}
  - DepthToSpace: {<<: *float, attributes: {mode: [DCR]}}
  - Concat: {<<: *float, rank: 4, attributes: {axis: [1, -3]}, require: {it must have several inputs: inputs.count > 1}}
  - Gather: {inputs: {0: {dtypes: [float32, int64]}, 1: {rank: [1, 2, 3, 4, 5]}}}
  - Slice: {min_opset: 10, constant: [1, 2, 3, 4], inputs: {0: {dtypes: [float32, int64], shapes: static}}}
  - Reshape:
      min_opset: 5
      rank: [1, 2, 3, 4, 5]
      constant: [1]
      inputs: {0: {dtypes: [float32], shapes: static}}
      require:
        the result must not be a scalar: out0.rank > 0
  - Split:
      <<: *float
      min_opset: 13
      constant: [1]
      require:
        it must have several outputs: outputs.count > 1 or opset < 18 and not in1.present
        the size of the axis must be fixed: known(in0.shape[axis]) or opset < 18 and not in1.present
  - Pad:
      min_opset: 11
      rank: [2, 3, 4, 5]
      constant: [1, 2, 3]
      attributes: {mode: [constant]}
      inputs: {0: *float32, 1: {min_value: 0}}
      require:
        the constant value must be given: in2.present
      any_of:  # only the last two axes may be padded
        - rank: 2
        - {rank: 3, keeps_axes: [0]}
        - {rank: 4, keeps_axes: [0, 1]}
        - keeps_axes: [0, 1, 2]
  - Resize:
      <<: *float
      min_opset: 11
      rank: 4
      constant: [2, 3]
      keeps_axes: [0, 1]
      attributes:
        mode: [linear, nearest]
        coordinate_transformation_mode: [asymmetric]
        antialias: [0]
        exclude_outside: [0]
        keep_aspect_ratio_policy: [stretch]
      require:
        nearest_mode must be floor: mode == 'linear' or nearest_mode == 'floor'
        the height and width must be fixed, and with sizes the whole shape: >-
          known(in0.shape) or known(in0.shape[2:]) and not in3.present
        it must enlarge by whole factors: in2.values % 1 == 0 and out0.shape[2:] % in0.shape[2:] == 0

  # Pooling, normalisation and reduction.
  - GlobalAveragePool: &image {<<: *float, rank: 4}
  - GlobalMaxPool: *image
  - AveragePool: {<<: *image, attributes: {ceil_mode: [0], dilations: [1]}}
  - MaxPool:
      <<: *image
      attributes: {ceil_mode: [0], dilations: [1], storage_order: [0]}
      require: &one_output {it must have one output: outputs.count == 1}
  - BatchNormalization:
      {<<: *image, min_opset: 7, constant: [1, 2, 3, 4], attributes: {spatial: [1]}, require: *one_output}
  - LRN: {<<: *float, rank: [3, 4]}
  - ArgMax:
      <<: *float
      attributes: {select_last_index: [0]}
      require:
        a Cast to int32 must be its only reader: out0.readers.count < 2 or not 6 in out0.readers.to
  - ReduceMean: &reduction
      <<: *float
      constant: [1]
      require:
        <<: *axes_not_empty
        with noop_with_empty_axes, the axes must be given: in1.present or noop_with_empty_axes == 0
  - ReduceSum: *reduction
  - Softmax: {<<: *float, require: {the shape must be static before opset 13: opset >= 13 or known(in0.shape)}}

  # Convolution and matrices.
  - Conv:
      <<: *float
      rank: [3, 4]
      constant: [1, 2]
      require:
        no dimension may be above 16384: max([in0.shape, in1.shape, out0.shape]) <= 16384
  - MatMul: {rank: 2, constant: [1], inputs: {0: *float32, 1: {rank: 2}}}
  - Gemm:
      <<: *float
      constant: [1, 2]
      attributes: {transA: [0], alpha: [1], beta: [1]}
      require:
        the bias must be one number or one full row: >-
          in2.rank < 2 or in2.shape[0] == 1 and in2.shape[1] == out0.shape[1]
