"""WHILE gives wrong values if its body hands one variable on as a later one. Needs only TensorFlow."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf


def fibonacci(body: Callable) -> list[int]:
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def model(n: tf.Tensor) -> tf.Tensor:
        _, a, b = tf.while_loop(lambda i, a, b: i < n, lambda i, a, b: (i + 1, *body(a, b)), (0, 1, 1))
        return tf.stack([tf.minimum(a, b), tf.maximum(a, b)])

    file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
    interpreter = tf.lite.Interpreter(model_content=file)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.int32(5))
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()


np.testing.assert_equal(fibonacci(lambda a, b: (b, a + b)), [8, 13])
print("(b, a + b) works")
np.testing.assert_equal(fibonacci(lambda a, b: (a + b, a)), [8, 13])
