"""The adapter behind `--target torch-fx`: PyTorch's partitioners, and the modules that they make."""
