"""DEQUANTIZE crashes on an empty tensor with a scale for each channel. Needs only TensorFlow.

The converter quantises no activation by channel, so this writes the model with the classes of TFLite's schema.
"""

import flatbuffers
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema


def table(kind: str, **fields: object) -> object:
    made = getattr(schema, f"{kind}T")()
    vars(made).update(fields)
    return made


for rows in 1, 0:
    scales = table("QuantizationParameters", scale=[0.5, 0.25], zeroPoint=[0, 0], quantizedDimension=1)
    x = table("Tensor", shape=[rows, 2], type=schema.TensorType.INT8, quantization=scales)
    y = table("Tensor", shape=[rows, 2], type=schema.TensorType.FLOAT32)
    node = table("Operator", inputs=[0], outputs=[1])
    graph = table("SubGraph", tensors=[x, y], inputs=[0], outputs=[1], operators=[node])
    code = table("OperatorCode", deprecatedBuiltinCode=schema.BuiltinOperator.DEQUANTIZE, version=5)
    builder = flatbuffers.Builder()
    model = table("Model", version=3, operatorCodes=[code], subgraphs=[graph], buffers=[table("Buffer")])
    builder.Finish(schema.ModelT.Pack(model, builder), b"TFL3")
    interpreter = tf.lite.Interpreter(model_content=bytes(builder.Output()))
    interpreter.allocate_tensors()
    interpreter.invoke()
    print(f"{rows} rows work", flush=True)
