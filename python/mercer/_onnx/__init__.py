"""The ONNX writer. This file imports nothing, so that `registration` loads without `onnx`.

`graph` collects operators. `inputs` and `warps` prepare the rows, `kernels` compares them, and
`outputs` or `maps` makes the result. `mercer.onnx` saves that as a whole model. `converters` puts
it inside one of skl2onnx's, and `registration` tells skl2onnx so.
"""
