"""After a resize, a branch of IF writes its result over another output. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([None])])
def model(x: tf.Tensor, other: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    # The branches give the same shape only if x has one element.
    positive = tf.reduce_sum(tf.tile(other, [64])) > 0
    return -x, tf.cond(positive, lambda: tf.sqrt(x), lambda: tf.sin(x[:1]))


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()


def run(*runs: tuple[int, int]) -> list[np.ndarray]:
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=file, experimental_op_resolver_type=resolver)
    for sizes in runs:
        for index, size in enumerate(sizes):
            interpreter.resize_tensor_input(index, [size])
        interpreter.allocate_tensors()
        for index, size in enumerate(sizes):
            interpreter.set_tensor(index, np.full(size, 4, np.float32))
        interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


right = [np.full(40, -4), np.full(40, 2)]
np.testing.assert_equal(run((40, 1)), right)
print("a fresh interpreter works", flush=True)
# `other` shrinks so that the arena stays where it is. If it moves, the branch writes to freed memory.
np.testing.assert_equal(run((1, 16), (40, 1)), right)
