# Faults of ONNX Runtime itself. docs/findings.md tells their causes. Each has a scenario, known_faults/ID.yaml.
#
# A finding is a listed fault if the version is from `since` up to but not including `fixed_in`, the scenario has the
# `trigger` (see triggers.h), and one of the `signs` fits: that property, with every text of `message` in the message.

- id: two-device-memories
  summary: Copy nodes are inserted only for the first provider that has device memory.
  since: "1.24"
  trigger: two_device_memories
  signs:
    - {property: driver-contract, message: wrong memory}
    - {property: expected-status, message: not in the memory that it claims to be in}
    - {property: no-crash, message: Segmentation fault}
    - {property: no-crash, message: Bus error}

- id: fused-name-conflict
  summary: Fused nodes of one provider in two graphs, such as the branches of an If, get the same name.
  since: "1.24"
  fixed_in: "1.26"
  trigger: control_flow
  signs:
    - {property: expected-status, message: Conflicting with a registered kernel}

- id: lost-captures
  summary: A fused If or Loop loses the values that its bodies capture.
  since: "1.24"
  fixed_in: "1.31"
  trigger: control_flow
  signs:
    - {property: driver-contract, message: lost capture}

- id: overridden-initializer-ignored
  summary: A provider with device memory gets the default of an input that the CPU also reads, not the value given.
  since: "1.24"
  trigger: overridden_initializer
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: size-of-shape-misinferred
  summary: Shape inference takes the Size of a Shape for the number of elements, not the rank.
  since: "1.24"
  trigger: size_of_shape
  signs:
    - {property: bounds, message: is inside the bounds}
    - {property: expected-status, message: Shape mismatch}
    - {property: expected-status, message: ShapeInferenceError}

- id: iteration-number-overwritten
  summary: A Loop whose body returns the iteration number itself gives the last count for every iteration.
  since: "1.24"
  trigger: returned_iteration_number
  signs:
    - {property: same-results, message: element}

- id: empty-operand-eliminated
  summary: The optimiser removes an Add, Sub, Mul or Div with an empty constant, whose result is empty.
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_constant_operand
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: [optimiser, Should be unreachable if CanRemoveNodeAndMergeEdges]}
    - {property: expected-status, message: [optimiser, ShapeInferenceError]}
    - {property: expected-status, message: [optimiser, All scan outputs MUST be tensors]}

- id: inlined-initializer-lost
  summary: The optimiser inlines the branch of a constant If, and loses its initializers of 128 bytes or more.
  since: "1.24"
  fixed_in: "1.31"
  trigger: large_constant_in_constant_if
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: HasExternalDataInMemory}

- id: inlined-reader-overlooked
  summary: The optimiser inlines the branch of a constant If, then removes a node that the branch reads.
  since: "1.24"
  trigger: capturing_constant_if
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}

- id: computed-reshape-fused
  summary: The optimiser fails to join Reshapes if a node computes the shape of the first.
  since: "1.24"
  fixed_in: "1.31"
  trigger: computed_reshape
  signs:
    - {property: expected-status, message: [optimiser, GetIndexFromName, _new_reshape]}

- id: empty-reshape-fused
  summary: The optimiser joins Reshapes of an empty tensor into one in which 0 stands for the input's size.
  since: "1.24"
  fixed_in: "1.31"
  trigger: empty_reshapes
  signs:
    - {property: expected-status, message: _new_reshape}
    - {property: expected-status, message: ShapeInferenceError}

- id: omitted-output-folded
  summary: The optimiser fails to fold a node that omits an optional output.
  since: "1.24"
  fixed_in: "1.26"
  trigger: omitted_output
  signs:
    - {property: expected-status, message: [optimiser, IExecutionFrame::GetMLValue]}

- id: pad-axes-transposed
  summary: The optimiser moves a Transpose through a Pad, and ignores that it has axes.
  since: "1.24"
  trigger: transposed_pad_with_axes
  signs:
    - {property: expected-status, message: [optimiser, indices element out of data bounds]}
    - {property: same-results, message: output}

- id: zero-padding-fused
  summary: The optimiser merges a Pad of zeros into MaxPool, which then ignores the zeros.
  since: "1.24"
  trigger: padded_max_pool
  signs:
    - {property: same-results, message: element}

- id: identity-transpose-fused
  summary: The optimiser merges a Transpose that changes nothing into Gemm, which then transposes.
  since: "1.24"
  fixed_in: "1.31"
  trigger: gemm_and_identity_transpose
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: optimiser}

- id: nested-if-output-lost
  summary: The optimiser inlines a constant If inside a body, and an output of that body then has no value.
  since: "1.24"
  trigger: nested_constant_if
  signs:
    - {property: same-results, message: has no value}
    - {property: expected-status, message: [optimiser, "but got: (null)"]}
    - {property: expected-status, message: [optimiser, All scan outputs MUST be tensors]}

- id: nested-if-misordered
  summary: The optimiser fails to inline a constant If into which it has inlined another.
  since: "1.24"
  trigger: nested_constant_if
  signs:
    - {property: expected-status, message: [optimiser, previous node output in this subgraph]}

- id: cast-before-shape-removed
  summary: The optimiser removes a Cast before a Shape, and then the value that the Shape now reads.
  since: "1.24"
  trigger: shape_of_cast
  signs:
    - {property: expected-status, message: [optimiser, "is not a graph input, initializer, or output of a previous node"]}
