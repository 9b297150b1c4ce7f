"""WHILE fails if its state grows from no rows to one. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([None])])
def model(x: tf.Tensor) -> tf.Tensor:
    shapes = [tf.TensorShape([None])]
    return tf.while_loop(lambda y: tf.size(y) < 3, lambda y: [tf.concat([y, [7.0]], 0)], [x], shapes)[0]


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
for size in 1, 0:
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=file, experimental_op_resolver_type=resolver)
    interpreter.resize_tensor_input(0, [size])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.full(size, 7, np.float32))
    interpreter.invoke()
    np.testing.assert_equal(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), [7, 7, 7])
    print(f"size {size} works")
