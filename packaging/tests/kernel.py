"""Runs a kernel through PyOpenCL, which must list OxCL exactly once."""

import numpy
import pyopencl as cl

[platform] = [platform for platform in cl.get_platforms() if platform.name == "OxCL"]
queue = cl.CommandQueue(cl.Context(platform.get_devices()))
source = "kernel void square(global int *n) { int i = get_global_id(0); n[i] = i * i; }"
squares = numpy.empty(1000, numpy.int32)
buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, squares.nbytes)
cl.Program(queue.context, source).build().square(queue, squares.shape, None, buffer)
cl.enqueue_copy(queue, squares, buffer)
assert (squares == numpy.arange(1000) ** 2).all()
