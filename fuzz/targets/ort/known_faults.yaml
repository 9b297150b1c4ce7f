# Faults of ONNX Runtime itself. docs/findings.md tells their causes. Each has a scenario, known_faults/ID.yaml.
#
# A finding is a listed fault if the version is from `since` up to but not including `fixed_in`, the scenario has the
# `trigger` (see triggers.cpp), and one of the `signs` fits: that property, with every text of `message` in the message.

- id: two-device-memories
  since: "1.24"
  trigger: two_device_memories
  signs:
    - {property: driver-contract, message: wrong memory}
    - {property: expected-status, message: not in the memory that it claims to be in}
    - {property: no-crash, message: Segmentation fault}
    - {property: no-crash, message: Bus error}

- id: fused-name-conflict
  since: "1.24"
  fixed_in: "1.26"
  trigger: control_flow
  signs:
    - {property: expected-status, message: Conflicting with a registered kernel}

- id: lost-captures
  since: "1.24"
  fixed_in: "1.31"
  trigger: control_flow
  signs:
    - {property: driver-contract, message: lost capture}

- id: overridden-initializer-ignored
  since: "1.24"
  trigger: overridden_initializer
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: size-of-shape-misinferred
  since: "1.24"
  trigger: size_of_shape
  signs:
    - {property: bounds, message: is inside the bounds}
    - {property: expected-status, message: Shape mismatch}
    - {property: expected-status, message: ShapeInferenceError}

- id: iteration-number-overwritten
  since: "1.24"
  trigger: returned_iteration_number
  signs:
    - {property: same-results, message: element}

- id: empty-operand-eliminated
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_constant_operand
  needs_optimiser: true
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: [optimiser, Should be unreachable if CanRemoveNodeAndMergeEdges]}
    - {property: expected-status, message: [optimiser, ShapeInferenceError]}
    - {property: expected-status, message: [optimiser, All scan outputs MUST be tensors]}

- id: inlined-initializer-lost
  since: "1.24"
  fixed_in: "1.31"
  trigger: large_constant_in_constant_if
  needs_optimiser: true
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: HasExternalDataInMemory}

- id: inlined-reader-overlooked
  since: "1.24"
  trigger: capturing_constant_if
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}

- id: computed-reshape-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: computed_reshape
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, GetIndexFromName, _new_reshape]}

- id: empty-reshape-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_reshapes
  needs_optimiser: true
  signs:
    - {property: expected-status, message: _new_reshape}
    - {property: expected-status, message: ShapeInferenceError}

- id: omitted-output-folded
  since: "1.24"
  fixed_in: "1.26"
  trigger: omitted_output
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, IExecutionFrame::GetMLValue]}

- id: pad-axes-transposed
  since: "1.24"
  trigger: transposed_pad_with_axes
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, indices element out of data bounds]}
    - {property: same-results, message: output}

- id: zero-padding-fused
  since: "1.24"
  trigger: padded_max_pool
  needs_optimiser: true
  signs:
    - {property: same-results, message: element}

- id: identity-transpose-fused
  since: "1.24"
  fixed_in: "1.31"
  trigger: gemm_and_identity_transpose
  needs_optimiser: true
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: optimiser}

- id: nested-if-output-lost
  since: "1.24"
  trigger: nested_constant_if
  needs_optimiser: true
  signs:
    - {property: same-results, message: has no value}
    - {property: expected-status, message: [optimiser, "but got: (null)"]}
    - {property: expected-status, message: [optimiser, All scan outputs MUST be tensors]}

- id: nested-if-misordered
  since: "1.24"
  trigger: nested_constant_if
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, previous node output in this subgraph]}

- id: cast-before-shape-removed
  since: "1.24"
  trigger: shape_of_cast
  needs_optimiser: true
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}
