"""ADD crashes if it broadcasts an empty row whose shape depends on values. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([2, None]), tf.TensorSpec([])])
def model(x: tf.Tensor, limit: tf.Tensor) -> tf.Tensor:
    return x + tf.range(limit)


file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
for columns in 3, 0:
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=file, experimental_op_resolver_type=resolver)
    interpreter.resize_tensor_input(0, [2, columns])
    interpreter.allocate_tensors()
    interpreter.set_tensor(1, np.float32(columns))
    interpreter.invoke()
    print(f"{columns} columns work", flush=True)
