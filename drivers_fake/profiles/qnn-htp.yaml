# Source: onnxruntime/onnxruntime-qnn at cee6c0d. The operator builders and the selectors of quantised groups under
#   onnxruntime/core/providers/qnn, for the HTP backend, with the provider's default options.
# Left out: the provider asks Qualcomm's closed SDK to validate each node, and that may refuse more: types, ranks and
#   sizes above all. Only the limits that the provider's tests show are here. So the fusions that only get round the
#   SDK's limits, such as a Reshape, Transpose and Reshape through rank 6, change nothing. A quantised operator with a
#   float output, or with a Relu or Clip that is not redundant, is placed rightly but computed in float16. Weights that
#   are quantised by blocks must be stored so here; the provider also takes float weights behind a QuantizeLinear.
#   It asks for channels last: add `layout: nhwc` to have ONNX Runtime rewrite the graph. Its options change nothing.
# This models the provider's checks, not the silicon. The costs are illustrative.
name: qnn-htp
description: Qualcomm's Hexagon Tensor Processor, as ONNX Runtime's QNN provider uses it
runtime: onnxruntime
shapes: static
control_flow: none
dtypes: [float32, float16, int64, uint64, int32, uint32, int16, uint16, int8, uint8, int4, uint4, bool]
precision: float16
not_alone: [DequantizeLinear, QuantizeLinear, com.microsoft.DequantizeLinear, com.microsoft.QuantizeLinear]
cost: {compute: 0.03, launch: 400, per_byte: 0.05}
ignored_options:
  [backend_path, backend_type, device_id, dump_json_qnn_graph, dump_qnn_ir_dlc, dump_qnn_ir_dlc_dir,
   enable_htp_fp16_precision, enable_htp_shared_memory_allocator, enable_htp_spill_fill_buffer,
   enable_vtcm_backup_buffer_sharing, htp_arch, htp_bf16_enable, htp_graph_finalization_optimization_mode,
   htp_performance_mode, json_qnn_graph_dir, offload_graph_io_quantization, op_packages, profiling_file_path,
   profiling_level, qnn_context_priority, qnn_ir_backend_path, qnn_saver_path, rpc_control_latency,
   skip_qnn_version_check, soc_model, vtcm_mb]
ops:
  # The provider has no rules of its own for these.
  - {Abs, Add, And, Asin, Atan, Cast, Ceil, Cos, DepthToSpace, Div, Elu, Equal, Exp, Flatten, Floor, Gather,
     GatherElements, GatherND, Gelu, Greater, GreaterOrEqual, HardSigmoid, HardSwish, IsNaN, LeakyRelu, Less,
     LessOrEqual, Log, MatMul, Mul, Neg, Not, Or, Pow, PRelu, RandomUniformLike, Reciprocal, Relu, Round, Sigmoid, Sign,
     Sin, SpaceToDepth, Sqrt, Squeeze, STFT, Sub, Tan, Tanh, ThresholdedRelu, Transpose, Unsqueeze, Where,
     com.microsoft.FusedMatMul, com.microsoft.GatherND, com.microsoft.Gelu, com.microsoft.QuickGelu}

  # Element by element.
  - Max: &two_inputs {require: {it must have two inputs: inputs.count == 2}}
  - Min: *two_inputs
  - Sum: *two_inputs
  - Mean: {require: {it must have several inputs: inputs.count > 1}}
  - Mod: {attributes: {fmod: [0]}}
  - Clip: {constant: [1, 2]}
  - Erf:
      require:
        it must be part of a Gelu, after a Div and before an Add and a Mul: >-
          Div in in0.writer.op and out0.readers.count == 1 and out0.readers.op == Add
          and out0.readers.out0.readers.count == 1 and out0.readers.out0.readers.op == Mul
          and not out0.graph_output and not out0.readers.out0.graph_output
        the Gelu must multiply by its own input, with a second Mul before or after: >-
          Mul in out0.readers.out0.readers.inputs.writer.op
          and in0.writer.in0.name in out0.readers.out0.readers.inputs.writer.inputs.name
          or in0.writer.in0.name in out0.readers.out0.readers.inputs.name
          and out0.readers.out0.readers.out0.readers.count == 1 and out0.readers.out0.readers.out0.readers.op == Mul
  - QuantizeLinear: &quantise
      require:
        on its own, it must have one constant scale and zero point: out0.per_tensor
        the provider leaves it to the CPU to quantise the inputs of the graph: not (host_cpu and in0.graph_input)
  - com.microsoft.QuantizeLinear: *quantise
  - DequantizeLinear: &dequantise
      require:
        # Beyond quantised groups, the provider fuses the scales of a matrix's blocks, a Gemm with a float output, and
        # an operator with any Relu or Clip before its QuantizeLinear.
        on its own, it must have one constant scale and zero point: >-
          in0.per_tensor
          or in0.constant and out0.readers.count > 0 and (
            out0.readers.op in [Gemm, MatMul] and out0.name in out0.readers.in1.scale.name
            or out0.readers.inputs.producer == DequantizeLinear and (
              out0.readers.op == Gemm
              or out0.readers.op in [Conv, ConvTranspose, MatMul]
              and out0.readers.out0.readers.count > 0 and out0.readers.out0.readers.op in [Clip, Relu]
              and QuantizeLinear in out0.readers.out0.readers.out0.readers.op))
        the provider leaves it to the CPU to dequantise the outputs of the graph: not (host_cpu and out0.graph_output)
  - com.microsoft.DequantizeLinear: *dequantise

  # Shapes and layout.
  - Concat: {require: {at least one input must not be empty: max(inputs.size) > 0}}
  - Reshape:
      require:
        with allowzero, the new shape must be a constant without a 0: allowzero == 0 or in1.constant and in1.values != 0
  - Expand:
      constant: [1]
      require:
        the type must be float32, float16, int64, int32, uint32 or bool, or quantised to int8, uint8 or uint16: >-
          in0.dtype in [float32, float16, int64, int32, uint32, bool]
          or in0.scale.present and in0.dtype in [int8, uint8, uint16]
        the result must have a rank of at most 5: out0.rank <= 5
  - Slice:
      constant: [1, 2, 3, 4]
      require:
        with steps, the axes must be given too: in3.present or not in4.present
  - Split: {constant: [1], require: {the axis must not be empty: 'in0.shape[axis] > 0'}}
  - Tile: {constant: [1]}
  - Pad: &pad
      min_opset: 2
      rank: [0, 1, 2, 3, 4, 5]
      constant: [1, 2]
      require: &padding
        the mode must be constant, reflect or edge: mode in ['constant', 'reflect', 'edge']
        it must have no axes: not in3.present
        a float16 constant value must be 0: in0.dtype != float16 or in2.values == 0
        reflected pads must be at least 0, and less than the size of their axis: >-
          mode != 'reflect'
          or in1.values >= 0 and in1.values[:in0.rank] < in0.shape and in1.values[in0.rank:] < in0.shape
          and (opset >= 11 or pads >= 0 and pads[:in0.rank] < in0.shape and pads[in0.rank:] < in0.shape)
  - com.microsoft.Pad: {<<: *pad, min_opset: 0}
  - ScatterElements: {attributes: {reduction: [none, add, mul, max]}}
  - ScatterND: {attributes: {reduction: [none, add, mul]}}
  - GridSample: &grid_sample
      require:
        the mode must be linear or nearest: mode in ['linear', 'bilinear', 'nearest']
  - com.microsoft.GridSample: *grid_sample
  - Upsample: {rank: [3, 4, 5], constant: [1], keeps_axes: [0, 1]}
  - Resize:
      rank: [3, 4, 5]
      keeps_axes: [0, 1]
      attributes:
        antialias: [0]
        coordinate_transformation_mode: [half_pixel, pytorch_half_pixel, align_corners, asymmetric]
      require:
        at rank 4, nearest with asymmetric must have nearest_mode floor or round_prefer_ceil: >-
          mode != 'nearest' or in0.rank != 4 or coordinate_transformation_mode != 'asymmetric'
          or nearest_mode in ['floor', 'round_prefer_ceil']
        at other ranks, nearest must be floor without pytorch_half_pixel, or round_prefer_ceil with align_corners: >-
          mode != 'nearest' or in0.rank == 4
          or nearest_mode == 'floor' and coordinate_transformation_mode != 'pytorch_half_pixel'
          or nearest_mode == 'round_prefer_ceil' and coordinate_transformation_mode == 'align_corners'
        cubic scales must be constant, cover every axis and give whole sizes: >-
          mode != 'cubic' or in2.constant and in2.size in [0, in0.rank] and whole(in0.shape * in2.values)
  - RoiAlign:
      attributes: {mode: [avg], coordinate_transformation_mode: [output_half_pixel]}
      require:
        sampling_ratio and spatial_scale must not be 0: sampling_ratio != 0 and spatial_scale != 0

  # Pooling, normalisation and reduction.
  - GlobalAveragePool: {rank: [3, 4, 5]}
  - GlobalMaxPool: {rank: [3, 4]}
  - AveragePool: {rank: [3, 4, 5], attributes: {dilations: [1]}}
  - MaxPool:
      rank: [3, 4]
      attributes: {dilations: [1]}
      require: &one_output {it must have one output: outputs.count == 1}
  - BatchNormalization:
      rank: [2, 3, 4]
      constant: [1, 2, 3, 4]
      require:
        <<: *one_output
        input, scale and bias must have the same type, unless they are quantised: >-
          in0.scale.present or in1.dtype == in0.dtype and in2.dtype == in0.dtype
      quantised:
        - require:
            input, scale and bias must be all int8, or uint8 or uint16 with a like scale and a uint8 or int32 bias: >-
              [in0.dtype, in1.dtype, in2.dtype] == int8
              or in2.dtype in [uint8, int32]
              and (in0.dtype == uint16 and in1.dtype in [uint8, int8, uint16, int16] or [in0.dtype, in1.dtype] == uint8)
  - InstanceNormalization: {rank: [3, 4], require: &epsilon {epsilon must be above 0: epsilon > 0}}
  - GroupNormalization:
      require:
        <<: *epsilon
        the rank must be at least 3: in0.rank >= 3
        scale and bias must have one value for each channel: in1.shape == in0.shape[1] and in2.shape == in0.shape[1]
  - LayerNormalization:
      require: &last_axis
        <<: *one_output
        it must normalise the last axis only: axis in [-1, in0.rank - 1]
  - RMSNormalization: &rms {rank: [1, 2, 3, 4], require: *last_axis}
  - SimplifiedLayerNormalization: *rms
  - LpNormalization: {attributes: {p: [2]}}
  - LRN:
      rank: [3, 4]
      require:
        size must be odd: size % 2 == 1
        alpha and beta must be above 0: alpha > 0 and beta > 0
  - Softmax: &softmax {require: {the input must not be constant: not in0.constant}}
  - LogSoftmax: *softmax
  - ArgMax: &arg {rank: [1, 2, 3, 4], attributes: {select_last_index: [0]}}
  - ArgMin: *arg
  - TopK: {min_opset: 10, constant: [1]}
  - CumSum: {constant: [1], attributes: {exclusive: [0], reverse: [0]}}
  - ReduceL2: &reduction
      constant: [1]
      require:
        with noop_with_empty_axes, the axes must not be an empty list: noop_with_empty_axes == 0 or in1.size > 0
  - ReduceMax: *reduction
  - ReduceMean: *reduction
  - ReduceMin: *reduction
  - ReduceSum: {<<: *reduction, rank: [0, 1, 2, 3, 4, 5]}

  # Convolution, matrices and recurrence.
  - Conv:
      rank: [3, 4, 5]
      require:
        weights with a scale for each channel must be constant, and have their scales along axis 0: >-
          in1.per_tensor or in1.constant and in1.channel_axis == 0
  - ConvTranspose:
      rank: [3, 4, 5]
      attributes: {dilations: [1]}
      require:
        weights with a scale for each channel must be constant, and have their scales along axis 1: >-
          in1.per_tensor or in1.constant and in1.channel_axis == 1
  - Gemm:
      attributes: {alpha: [1], beta: [1]}
      require:
        the bias must have a value for each column: >-
          in2.shape[-1] == out0.shape[1] and (in2.rank > 0 or out0.shape[1] == 1)
      quantised:
        - require:
            the bias must be one row: in2.shape[:-1] == 1
            weights with a scale for each channel must be constant, or transposed: >-
              in1.per_tensor or in1.constant or transB == 1 or in1.scale.producer == DequantizeLinear
  - Einsum:
      any_of:
        - &matrix_product
          attributes:
            equation:
              ['mk,kn->mn', 'amk,akn->amn', 'abmk,abkn->abmn', 'abcmk,abckn->abcmn',
               'mk,nk->mn', 'amk,ank->amn', 'abmk,abnk->abmn', 'abcmk,abcnk->abcmn',
               'akbm,anbk->anbm', 'abmk,bnk->abmn']
        - attributes: {equation: ['abmk,mnk->abmn']}
      quantised: [*matrix_product]
  - com.microsoft.Inverse:
      inputs: {0: {dtypes: [float32]}}
      require:
        the matrices must be 2 by 2: in0.rank >= 2 and in0.shape[-2:] == 2
  # The provider compares activations with names in lower case, so it refuses any that a model states.
  - LSTM:
      constant: [4]
      attributes: {layout: [0], activations: []}
      require:
        clip must be 0: clip == 0
        all sequences must have the same length: in4.values == in4.values[0]

fuses:
  - Abs: &same_type {require: {input 0 must be quantised as the output is: in0.dtype == out0.dtype}}
  - {Asin: *same_type, Atan: *same_type, AveragePool: *same_type, Ceil: *same_type, Clip: *same_type, Cos: *same_type,
     CumSum: *same_type, DepthToSpace: *same_type, Elu: *same_type, Erf: *same_type, Exp: *same_type, Floor: *same_type,
     Gelu: *same_type, GlobalAveragePool: *same_type, GlobalMaxPool: *same_type, HardSigmoid: *same_type,
     HardSwish: *same_type, LeakyRelu: *same_type, Log: *same_type, LogSoftmax: *same_type,
     LpNormalization: *same_type, LRN: *same_type, Neg: *same_type, Pad: *same_type, Reciprocal: *same_type,
     ReduceMax: *same_type, ReduceMean: *same_type, ReduceMin: *same_type, ReduceProd: *same_type,
     ReduceSum: *same_type, Relu: *same_type, Round: *same_type, Sigmoid: *same_type, Sign: *same_type,
     Sin: *same_type, Slice: *same_type, Softmax: *same_type, SpaceToDepth: *same_type, Sqrt: *same_type,
     Tanh: *same_type, com.microsoft.Gelu: *same_type}
  - Add: &all_same_type {require: {every input must be quantised as the output is: inputs.dtype == out0.dtype}}
  - {Concat: *all_same_type, Div: *all_same_type, GridSample: *all_same_type, Max: *all_same_type, Min: *all_same_type,
     Mul: *all_same_type, Pow: *all_same_type, PRelu: *all_same_type, Sub: *all_same_type}
  - {ArgMax, ArgMin}
  - Equal: &comparison {require: {both inputs must be quantised to one type: in0.dtype == in1.dtype}}
  - {Greater: *comparison, GreaterOrEqual: *comparison, Less: *comparison, LessOrEqual: *comparison}
  - Where: {require: {both choices must be quantised as the output is: '[in1.dtype, in2.dtype] == out0.dtype'}}
  - ScatterElements:
      require:
        data and updates must be quantised as the output is: '[in0.dtype, in2.dtype] == out0.dtype'
  - Reshape: &same_scale
      require: &moves_elements
        input and output must have the same type and scale: >-
          in0.dtype == out0.dtype and in0.scale.values == out0.scale.values and not has_activation
  - {Expand: *same_scale, Flatten: *same_scale, Gather: *same_scale, GatherElements: *same_scale, Resize: *same_scale,
     Squeeze: *same_scale, Tile: *same_scale, Transpose: *same_scale, Unsqueeze: *same_scale}
  - MaxPool: {min_opset: 12, require: {<<: *moves_elements, the opset must be at most 21: opset <= 21}}
  - Split: {require: {the outputs must be quantised as input 0 is: outputs.dtype == in0.dtype and not has_activation}}
  - Einsum: &all_quantised
      require: &every_input
        every input must be quantised, and input 0 as the output is: >-
          inputs.scale.count == inputs.count and in0.dtype == out0.dtype
  - RMSNormalization: *all_quantised
  - LayerNormalization: &with_bias
      require: &int32_bias {<<: *every_input, a bias must be quantised to int32: in2.dtype == int32}
  - InstanceNormalization: *with_bias
  - Conv: &weighted
      require:
        <<: [*int32_bias, &int8_weights {an int8 input needs int8 weights: in0.dtype != int8 or in1.dtype == int8}]
  - {ConvTranspose: *weighted, Gemm: *weighted, MatMul: *weighted}
  - BatchNormalization:
      require:
        <<: *int8_weights
        inputs 0 to 2 must be quantised, and input 0 as the output is: >-
          inputs.scale.count >= 3 and in0.dtype == out0.dtype
