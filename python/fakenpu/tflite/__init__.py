"""The adapter of `--target tflite`. It converts each scenario to a TFLite model. See docs/tflite.md."""
