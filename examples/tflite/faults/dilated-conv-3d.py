"""A dilated CONV_3D is wrong if its input has more channels than depth. Needs only TensorFlow."""

import numpy as np
import tensorflow as tf

x = np.arange(1, 7, dtype=np.float32).reshape([1, 1, 1, 3, 2])
for dilation in 1, 2:

    @tf.function(input_signature=[tf.TensorSpec(x.shape)])
    def model(x: tf.Tensor, dilation: int = dilation) -> tf.Tensor:
        return tf.nn.conv3d(x, tf.ones([1, 1, 2, 2, 1]), [1] * 5, "VALID", dilations=[1, *[dilation] * 3, 1])

    file = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], model).convert()
    interpreter = tf.lite.Interpreter(model_content=file)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    sums = x.sum(axis=-1).ravel()
    y = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    np.testing.assert_equal(y.ravel(), sums[:-dilation] + sums[dilation:])
    print(f"dilation {dilation} works")
