"""IF leaves an output unwritten if a branch returns one tensor twice. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([3])])
def model(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.cond(tf.reduce_sum(x) > 0, lambda: (tf.square(x),) * 2, lambda: (tf.abs(x), -x))


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
interpreter = tf.lite.Interpreter(model_content=file)
interpreter.allocate_tensors()
for value, right in (-2, 2), (3, 9):
    interpreter.set_tensor(0, np.full(3, value, np.float32))
    interpreter.invoke()
    for output in interpreter.get_output_details():
        np.testing.assert_equal(interpreter.get_tensor(output["index"]), np.full(3, right))
    print(f"{value} works")
