# Faults of ONNX Runtime itself. docs/findings.md tells their causes, and docs/known-faults.md the keys.
# Each has a scenario, known_faults/ID.yaml. The triggers are in triggers.cpp.

- id: two-device-memories
  since: "1.24"
  trigger: two_device_memories
  needs_device: true
  common: true
  signs:
    - {property: driver-contract, message: wrong memory}
    - {property: expected-status, message: not in the memory that it claims to be in}
    - {property: no-crash, message: Segmentation fault}
    - {property: no-crash, message: Bus error}

# Before the next, since steering round this one makes devices take the nodes in bodies.
- id: lost-captures
  since: "1.24"
  fixed_in: "1.31"
  trigger: captured_value
  needs_device: true
  common: true
  signs:
    - {property: driver-contract, message: lost capture}
    - {property: expected-status, message: lost capture}

- id: fused-name-conflict
  since: "1.24"
  fixed_in: "1.26"
  trigger: control_flow
  needs_device: true
  common: true
  signs:
    - {property: expected-status, message: Conflicting with a registered kernel}

- id: overridden-initializer-ignored
  since: "1.24"
  trigger: overridden_initializer
  needs_device: true
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: compiled-default-frozen
  since: "1.24"
  trigger: overridden_after_reload
  needs_device: true
  common: true
  signs:
    - {property: expected-status, message: Invalid input name}
    - {property: expected-status, message: Failed to find input name}

- id: compiled-body-constants-doubled
  since: "1.24"
  fixed_in: "1.31"
  trigger: reloaded_body
  needs_device: true
  signs:
    - {property: expected-status, message: [the compiled model does not load, initializer name is not unique]}
    - {property: expected-status, message: [prepare, Duplicate definition of name]}

- id: compiled-captures-lost
  since: "1.24"
  trigger: reloaded_capture
  needs_device: true
  common: true
  signs:
    - {property: expected-status, message: [prepare, must be topologically sorted]}
    - {property: expected-status, message: [the compiled model does not load, (EPContext) output arg]}

- id: compiled-nodes-forgotten
  since: "1.24"
  trigger: reload
  needs_device: true
  signs:
    - {property: expected-status, message: Encountered an invalid node while compiling a model}

- id: compiled-names-stale
  since: "1.24"
  trigger: reloaded_after_later_layout
  needs_device: true
  signs:
    - {property: expected-status, message: must be either specified in graph inputs or graph initializers}
    - {property: expected-status, message: [the compiled model does not load, This is an invalid model]}

- id: body-readers-stale
  since: "1.24"
  trigger: body_and_later_layout
  needs_device: true
  signs:
    - {property: no-crash, message: Segmentation fault}
    - {property: expected-status, message: Argument mismatch when removing edge}

# The optimiser needs no device for it. The memory that is read decides how it shows, so a control run may differ.
- id: default-perm-read
  since: "1.24"
  fixed_in: "1.31"
  trigger: default_perm_and_channel_scales
  needs_device: true
  signs:
    - {property: no-crash, message: process}
    - {property: no-crash, message: memory}
    - {property: expected-status, message: Exception during initialization}
    - {property: expected-status, message: IsAxisInRange}

- id: size-of-shape-misinferred
  since: "1.24"
  trigger: size_of_shape
  needs_device: true
  signs: &wrong_inference
    - {property: bounds, message: is inside the bounds}
    - {property: expected-status, message: Shape mismatch}
    - {property: expected-status, message: ShapeInferenceError}

- id: attention-scores-misinferred
  since: "1.24"
  trigger: attention_scores
  needs_device: true
  signs: *wrong_inference

- id: iteration-number-overwritten
  since: "1.24"
  trigger: returned_iteration_number
  signs:
    - {property: same-results, message: output}

- id: empty-operand-eliminated
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_constant_operand
  switch_off: [NoopElimination]
  # A wrong tensor can make any later node fail, on the CPU or on a device.
  signs: &wrong_tensor
    - {property: same-results, message: output}
    - {property: expected-status, message: optimiser}
    - {property: expected-status, message: fails without cause}
    - {property: bounds, message: is inside the bounds}

- id: compiled-empty-default-eliminated
  since: "1.24"
  fixed_in: "1.31"
  trigger: reloaded_empty_default
  switch_off: [NoopElimination]
  needs_device: true
  signs: *wrong_tensor

- id: inlined-initializer-lost
  since: "1.24"
  fixed_in: "1.31"
  trigger: large_constant_in_constant_if
  switch_off: [ConstantFolding]
  signs: *wrong_tensor

- id: inlined-reader-overlooked
  since: "1.24"
  trigger: capturing_constant_if
  switch_off: [ConstantFolding]
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}

- id: computed-reshape-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: computed_reshape
  switch_off: [ReshapeFusion]
  signs:
    - {property: expected-status, message: [optimiser, GetIndexFromName, _new_reshape]}

- id: empty-reshape-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_reshapes
  switch_off: [ReshapeFusion]
  signs: *wrong_tensor

- id: compiled-empty-reshape-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_reshape_and_layout
  switch_off: [ReshapeFusion]
  needs_device: true
  signs:
    - {property: expected-status, message: _new_reshape}

- id: omitted-output-folded
  since: "1.24"
  fixed_in: "1.26"
  trigger: omitted_output
  switch_off: [ConstantFolding]
  common: true
  signs:
    - {property: expected-status, message: [optimiser, IExecutionFrame::GetMLValue]}

- id: pad-axes-transposed
  since: "1.24"
  trigger: transposed_pad_with_axes
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  signs: *wrong_tensor

- id: pad-axes-made-channels-last
  since: "1.24"
  trigger: pad_with_axes_and_layout
  needs_device: true
  signs: *wrong_tensor

- id: resize-axes-transposed
  since: "1.24"
  trigger: transposed_resize_with_axes
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  signs: &misread_axes
    - {property: expected-status, message: [Resize, ShapeInferenceError]}
    - {property: same-results, message: output}

- id: resize-axes-made-channels-last
  since: "1.24"
  trigger: resize_with_axes_and_layout
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  needs_device: true
  signs: *misread_axes

- id: blocked-scales-transposed
  since: "1.24"
  trigger: transposed_blocks
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  signs: *wrong_tensor

- id: blocked-scales-made-channels-last
  since: "1.24"
  trigger: blocks_and_layout
  needs_device: true
  signs: *wrong_tensor

- id: outer-weights-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: outer_weights
  switch_off: [ConvAddFusion, ConvBNFusion, ConvMulFusion, MatMul_BatchNormalization_Fusion]
  signs:
    - {property: expected-status, message: [optimiser, model_path must not be empty]}

- id: zero-padding-fused
  since: "1.24"
  trigger: padded_max_pool
  switch_off: [Pad_Fusion]
  signs: *wrong_tensor

- id: wide-padding-fused
  since: "1.24"
  trigger: padded_average_pool
  switch_off: [Pad_Fusion]
  signs: *wrong_tensor

- id: identity-transpose-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: gemm_and_identity_transpose
  switch_off: [GemmTransposeFusion]
  signs: *wrong_tensor

- id: vector-product-fused
  since: "1.24"
  trigger: transposed_matrix_by_vector
  switch_off: [MatmulTransposeFusion]
  signs: *wrong_tensor

- id: signed-dequantize-propagated
  since: "1.24"
  fixed_in: "1.31"
  trigger: dequantize_without_zero_point
  switch_off: [QDQPropagationTransformer, TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  signs: *wrong_tensor

- id: pool-indices-quantised
  since: "1.24"
  trigger: pool_indices_and_quantize
  switch_off: [QDQPropagationTransformer]
  signs: *wrong_tensor

- id: where-scalar-quantised
  since: "1.24"
  fixed_in: "1.26"
  trigger: where_and_dequantize
  switch_off: [WhereDummyDq]
  signs:
    - {property: no-crash, message: Segmentation fault}

- id: cubic-resize-transposed
  since: "1.24"
  trigger: transposed_cubic_resize
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  signs: &no_cubic_kernel
    - {property: expected-status, message: [Resize node, Bicubic]}

- id: cubic-resize-made-channels-last
  since: "1.24"
  trigger: cubic_resize_and_layout
  switch_off: [TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider]
  needs_device: true
  signs: *no_cubic_kernel

- id: empty-bias-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: gelu_of_empty_sum
  switch_off: [BiasGeluFusion]
  signs:
    - {property: no-crash, message: Floating point exception}

- id: function-body-fused
  since: "1.24"
  trigger: sequence_map
  needs_device: true
  signs:
    - {property: expected-status, message: No opset import for domain}

- id: nested-if-output-lost
  since: "1.24"
  trigger: nested_constant_if
  switch_off: [ConstantFolding]
  signs:
    - {property: same-results, message: has no value}
    - {property: expected-status, message: [optimiser, "but got: (null)"]}
    - {property: expected-status, message: [optimiser, All scan outputs MUST be tensors]}
    - {property: expected-status, message: [optimiser, Missing Input]}

- id: nested-if-misordered
  since: "1.24"
  trigger: nested_constant_if
  switch_off: [ConstantFolding]
  signs:
    - {property: expected-status, message: [optimiser, previous node output in this subgraph]}
    - {property: no-crash, message: Segmentation fault}

- id: cast-before-shape-removed
  since: "1.24"
  trigger: shape_of_cast
  switch_off: [PreShapeNodeElimination]
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}

- id: half-default-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: half_default_or_cast
  switch_off: [FuseFp16InitializerToFp32NodeTransformer]
  signs:
    - {property: no-crash, message: Segmentation fault}
    - {property: expected-status, message: [optimiser, bad_alloc]}

- id: half-quantize-truncated
  since: "1.24"
  fixed_in: "1.31"
  trigger: half_quantize
  signs: *wrong_tensor

- id: lossy-cast-removed
  since: "1.24"
  fixed_in: "1.26"
  trigger: cast_before_bool
  signs: *wrong_tensor

- id: average-pool-pads-confused
  since: "1.24"
  fixed_in: "1.26"
  trigger: counted_padding
  signs: *wrong_tensor

- id: average-pool-overhang-counted
  since: "1.24"
  fixed_in: "1.31"
  trigger: counted_overhang
  signs: *wrong_tensor

- id: inlined-name-conflict
  since: "1.24"
  fixed_in: "1.26"
  trigger: function
  needs_device: true
  signs:
    - {property: expected-status, message: Conflicting with a registered kernel}

- id: nibbles-not-copied
  since: "1.24"
  trigger: nibbles_and_device_memory
  needs_device: true
  signs:
    - {property: expected-status, message: ["int4)", Memcpy]}

- id: stacked-strings-shared
  since: "1.24"
  fixed_in: "1.31"
  trigger: stacked_strings
  signs:
    - {property: no-crash, message: Aborted}
    - {property: no-crash, message: Segmentation fault}
    - {property: no-crash, message: Bus error}

- id: nibble-buffer-reused
  since: "1.24"
  fixed_in: "1.31"
  trigger: computed_nibbles
  signs:
    - {property: no-crash, message: Aborted}
    - {property: no-crash, message: Segmentation fault}

- id: shared-constant-permuted
  since: "1.24"
  trigger: shared_resize_target_and_layout
  needs_device: true
  signs:
    - {property: expected-status, message: PermuteDims}

- id: compiled-body-output-lost
  since: "1.24"
  trigger: reloaded_body
  needs_device: true
  signs:
    - {property: expected-status, message: _MEM_ADDR_}
    - {property: expected-status, message: [prepare, graph.cc, in-memory]}

- id: double-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: float64
  switch_off: [MatmulTransposeFusion, MatMulScaleFusion, QuickGeluFusion]
  signs:
    - {property: expected-status, message: [optimiser, Failed to find kernel for com.microsoft]}

- id: double-clip-fused
  since: "1.24"
  trigger: float64
  switch_off: [FuseReluClip]
  signs:
    - {property: expected-status, message: [optimiser, FuseReluClip]}

- id: optional-folded
  since: "1.24"
  fixed_in: "1.31"
  trigger: constant_optional
  switch_off: [ConstantFolding]
  signs:
    - {property: expected-status, message: [optimiser, GetDeleteFunc is not implemented]}
