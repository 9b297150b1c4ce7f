# Source: onnxruntime/onnxruntime-qnn at cee6c0d. The operator builders under onnxruntime/core/providers/coreml, for
#   the ML Program format, with the provider's default options. Core ML is version 7 or later (iOS 17, macOS 14).
# Left out: the provider takes the parameters of BatchNormalization from inputs that have defaults too. Whatever
#   Core ML itself refuses, and its own choice between the Neural Engine, the GPU and the CPU, which decides the
#   precision.
#   The provider's options change nothing: choose the profile of your ModelFormat.
# This models the provider's checks, not the silicon. The costs are illustrative.
name: coreml-mlprogram
description: Apple Core ML in the ML Program format, as ONNX Runtime's provider uses it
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
  - Erf: &usual {inputs: {0: &usual_types {dtypes: [float32, float16, int64]}}}
  - Exp: *usual
  - Reciprocal: *usual
  - Round: *usual
  - Softplus: *usual
  - Sqrt: *usual
  - Elu: &activation {<<: *usual, min_opset: 6}
  - Gelu: *activation
  - LeakyRelu: *activation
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
      <<: *usual
      constant: [1, 2]
      require:
        an int64 input cannot have limits: in0.dtype != int64 or inputs.count == 1
        the ends of the range must differ: min != max and (inputs.count < 3 or in1.values != in2.values)
  - Add: &binary {<<: *usual, min_opset: 7}
  - Div: *binary
  - Max: *binary
  - Mul: *binary
  - Sub: *binary
  - Pow: {<<: *binary, require: {base and exponent must have the same type: in0.dtype == in1.dtype}}
  - Cast:
      inputs: {0: &with_int32 {dtypes: [float32, float16, int32, int64]}}
      attributes: {to: [1, 10, 6, 7]}  # the same four types
      require:
        the input must come from another node: in0.computed

  # Shapes and layout.
  - Transpose: *usual
  - Squeeze: &with_axes {<<: *usual, constant: [1], require: {the axes must not be an empty list: in1.size > 0}}
  - Unsqueeze: *with_axes
  - Shape: {inputs: {0: *with_int32}}
  - DepthToSpace: {<<: *usual, require: {in mode CRD the shape must be static: mode == 'DCR' or known(in0.shape)}}
  - Concat: {<<: *usual, require: {it must have several inputs: inputs.count > 1}}
  - Gather: {inputs: {0: *usual_types, 1: {rank: [1, 2, 3, 4, 5]}}}
  - Slice: {min_opset: 10, constant: [1, 2, 3, 4], inputs: {0: &static {<<: *usual_types, shapes: static}}}
  - Reshape:
      min_opset: 5
      rank: [1, 2, 3, 4, 5]
      constant: [1]
      inputs: {0: *static}
      require:
        the result must not be a scalar: out0.rank > 0
  - Split:
      <<: *usual
      min_opset: 13
      constant: [1]
      require:
        it must have several outputs: outputs.count > 1 or opset < 18 and not in1.present
        the size of the axis must be fixed: known(in0.shape[axis]) or opset < 18 and not in1.present
  - GridSample: &grid_sample
      <<: *usual
      rank: 4
      require:
        the mode must be linear: mode in ['linear', 'bilinear']
        reflection needs align_corners: padding_mode != 'reflection' or sum(align_corners) == 1
  - com.microsoft.GridSample: *grid_sample
  - Resize:
      <<: *usual
      min_opset: 11
      constant: [2, 3]
      attributes: {mode: [linear, nearest], antialias: [0], exclude_outside: [0], keep_aspect_ratio_policy: [stretch]}
      any_of:  # only the last two axes may change
        - {rank: 3, keeps_axes: [0]}
        - {rank: 4, keeps_axes: [0, 1]}
        - {rank: 5, keeps_axes: [0, 1, 2]}
      require:
        with scales, the height and width must be fixed: in3.present or known(in0.shape[-2:])
        the scales must enlarge by whole factors, or divide both height and width by whole factors: >-
          in2.values % 1 == 0
          or in2.values[-2:] < 1 and whole(1 / in2.values[-2:]) and whole(in0.shape[-2:] * in2.values[-2:])
        nearest must be asymmetric, with nearest_mode floor: >-
          mode == 'linear' or coordinate_transformation_mode == 'asymmetric' and nearest_mode == 'floor'
        linear must be half_pixel, align_corners, asymmetric with sizes, or pytorch_half_pixel to sizes above 1: >-
          mode == 'nearest' or coordinate_transformation_mode in ['half_pixel', 'align_corners']
          or coordinate_transformation_mode == 'asymmetric' and in3.present
          or coordinate_transformation_mode == 'pytorch_half_pixel' and out0.shape[-2:] > 1

  # Pooling, normalisation and reduction.
  - GlobalAveragePool: &image {<<: *usual, rank: 4}
  - GlobalMaxPool: *image
  - AveragePool: {<<: *image, attributes: {dilations: [1]}}
  - MaxPool:
      <<: *image
      attributes: {dilations: [1], storage_order: [0]}
      require: &one_output {it must have one output: outputs.count == 1}
  - BatchNormalization:
      {<<: *image, min_opset: 7, constant: [1, 2, 3, 4], attributes: {spatial: [1]}, require: *one_output}
  - InstanceNormalization: &normalisation {<<: *usual, constant: [1, 2], require: *one_output}
  - GroupNormalization: {<<: *normalisation, attributes: {stash_type: [1]}}
  - LayerNormalization: {<<: *normalisation, attributes: {stash_type: [1]}}
  - ArgMax: {<<: *usual, attributes: {select_last_index: [0]}}
  - ReduceMax: *with_axes
  - ReduceMean: *with_axes
  - ReduceMin: *with_axes
  - ReduceProd: *with_axes
  - ReduceSum: {<<: *with_axes, inputs: {0: {dtypes: [float32, int64]}}}
  - Softmax: {<<: *usual, require: {the shape must be static before opset 13: opset >= 13 or known(in0.shape)}}

  # Convolution and matrices.
  - Conv:
      <<: *usual
      rank: [3, 4]
      constant: [2]
      require:
        no dimension may be above 16384: max([in0.shape, in1.shape, out0.shape]) <= 16384
  - ConvTranspose:
      <<: *usual
      constant: [1, 2]
      attributes: {auto_pad: [NOTSET, VALID], output_padding: [0], output_shape: []}
      require:
        no dimension of the input or the weights may be above 16384: max([in0.shape, in1.shape]) <= 16384
        all pads must be equal: pads == pads[0]
  - MatMul: {<<: *usual, require: {a vector may multiply only a vector: inputs.rank == 1 or inputs.rank > 1}}
  - Gemm:
      <<: *usual
      constant: [1, 2]
      attributes: {transA: [0], alpha: [1], beta: [1]}
      require:
        the bias must be one number or one full row: >-
          in2.rank < 2 or in2.shape[0] == 1 and in2.shape[1] == out0.shape[1]
