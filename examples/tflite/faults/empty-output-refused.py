"""Python's get_tensor refuses an empty output whose shape depends on values. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([3])])
def model(x: tf.Tensor) -> tf.Tensor:
    return tf.where(x > 0)


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
interpreter = tf.lite.Interpreter(model_content=file)
interpreter.allocate_tensors()
for value in 1, -1:
    interpreter.set_tensor(0, np.full(3, value, np.float32))
    interpreter.invoke()
    print(f"{len(interpreter.get_tensor(interpreter.get_output_details()[0]['index']))} rows work")
