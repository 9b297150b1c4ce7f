# Faults of ONNX Runtime itself. docs/findings.md tells their causes. Each has a scenario, known_faults/ID.yaml.
#
# A finding is a listed fault if the version is in [since, fixed_in) and one of the signs fits: the same property,
# every text of `message` in its message, and a scenario that has what the sign `needs`:
#   two_device_memories   two usable devices with `device_memory`
#   control_flow          an If or Loop
#   whole_control_flow    that, and a device with `control_flow: whole`
#   optimization          graph optimisation on

- id: two-device-memories
  summary: Copy nodes are inserted only for the first provider that has device memory.
  since: "1.24"
  signs:
    - {property: driver-contract, message: "wrong memory", needs: two_device_memories}
    - {property: no-crash, message: "Segmentation fault", needs: two_device_memories}

- id: fused-name-conflict
  summary: Fused nodes of one provider in two graphs, such as the branches of an If, get the same name.
  since: "1.24"
  fixed_in: "1.26"
  signs:
    - {property: expected-status, message: "Conflicting with a registered kernel", needs: control_flow}

- id: lost-captures
  summary: A fused If or Loop loses the values that its bodies capture.
  since: "1.24"
  fixed_in: "1.31"
  signs:
    - {property: driver-contract, message: "lost capture", needs: control_flow}
