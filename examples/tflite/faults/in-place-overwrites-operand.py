"""MUL writes over a tensor that a later operator reads. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([4]), tf.TensorSpec([2, 2])])
def model(x: tf.Tensor, square: tf.Tensor) -> tf.Tensor:
    kept = tf.abs(x) + x
    return kept - tf.reduce_max(tf.reshape(kept, [2, 2]) * square)


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
inputs = np.array([1, 2, 3, 4], np.float32), np.full((2, 2), 10, np.float32)
for preserves in True, False:
    interpreter = tf.lite.Interpreter(
        model_content=file,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=preserves,
    )
    interpreter.allocate_tensors()
    for index, values in enumerate(inputs):
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    np.testing.assert_equal(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), [-78, -76, -74, -72])
    print("a buffer for each tensor works" if preserves else "sharing buffers works")
