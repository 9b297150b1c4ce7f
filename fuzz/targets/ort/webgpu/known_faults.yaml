# Faults that show with `--ep WebGPU`. docs/findings.md describes them, and docs/known-faults.md the keys.
# Each has a scenario, known_faults/ID.yaml. The triggers are in ../webgpu_triggers.cpp.

- id: webgpu-shape-alias-freed
  since: "1.31"
  trigger: shape_alias_freed
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: webgpu-resize-rank
  since: "1.31"
  trigger: resize_rank
  signs:
    - {property: expected-status, message: Only bilinear/trilinear and bicubic}

- id: webgpu-pool-indices
  since: "1.31"
  trigger: pool_indices
  signs:
    - {property: expected-status, message: Indices output is not supported}
    - {property: expected-status, message: column major storage_order}

- id: webgpu-dequantize-empty
  since: "1.31"
  trigger: dequantize_empty
  signs:
    - {property: expected-status, message: Invalid dispatch group size}

- id: webgpu-slice-backwards
  since: "1.31"
  trigger: slice_backwards
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: webgpu-copy-of-4-bits
  since: "1.31"
  trigger: copy_of_4_bits
  signs:
    - {property: expected-status, message: [Type Error, of operator (Memcpy]}

- id: webgpu-resize-antialias
  since: "1.31"
  trigger: resize_antialias
  signs:
    - {property: expected-status, message: The antialias attribute}

- id: webgpu-conv3d-groups
  since: "1.31"
  trigger: conv3d_groups
  signs:
    - {property: expected-status, message: Conv3D does not support grouped}

- id: webgpu-conv-transpose-groups
  since: "1.31"
  trigger: conv_transpose_groups
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: webgpu-expand-byte-scalar
  since: "1.31"
  trigger: expand_byte_scalar
  signs:
    - {property: expected-status, message: "raw_hash_map<>::at"}

- id: webgpu-einsum-ellipsis
  since: "1.31"
  trigger: einsum_ellipsis
  signs:
    - {property: expected-status, message: "raw_hash_map<>::at"}

- id: webgpu-thresholded-relu-half
  since: "1.31"
  trigger: thresholded_relu_half
  signs:
    - {property: expected-status, message: "raw_hash_map<>::at"}

- id: webgpu-conv-channels-in-threes
  since: "1.31"
  trigger: conv_channels_in_threes
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: webgpu-dequantize-blocks
  since: "1.31"
  trigger: dequantize_blocks
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}

- id: webgpu-log-sum-exp-overflows
  since: "1.31"
  trigger: log_sum_exp_overflows
  signs:
    - {property: same-results, message: output}
    - {property: expected-status, message: fails without cause}
