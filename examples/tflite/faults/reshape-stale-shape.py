"""The operator behind a RESHAPE keeps the shape of the first run. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32)])
def model(x: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.reshape(x, sizes))


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
interpreter = tf.lite.Interpreter(model_content=file, experimental_op_resolver_type=resolver)
interpreter.resize_tensor_input(0, [0])
interpreter.resize_tensor_input(1, [2])
interpreter.allocate_tensors()
for sizes in (0, 2), (0, 3):
    interpreter.set_tensor(1, np.array(sizes, np.int32))
    interpreter.invoke()
    np.testing.assert_equal(tuple(interpreter.get_output_details()[0]["shape"]), sizes)
    print(f"{sizes} works")
