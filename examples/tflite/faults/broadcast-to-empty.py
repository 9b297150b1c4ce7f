"""BROADCAST_TO crashes if it takes an axis from 1 to 0, and a later one from 1 to more. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([1, 1, 1, 1, 1]), tf.TensorSpec([None, 1, 1, 1, 2])])
def model(x: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    return tf.broadcast_to(x, tf.shape(like))


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
for rows in 3, 0:
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=file, experimental_op_resolver_type=resolver)
    interpreter.resize_tensor_input(1, [rows, 1, 1, 1, 2])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.ones([1, 1, 1, 1, 1], np.float32))
    interpreter.invoke()
    print(f"{rows} rows work", flush=True)
