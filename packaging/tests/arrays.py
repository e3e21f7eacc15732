"""Runs SYCL kernels through dpnp, on OxCL even if Intel's CPU runtime is there."""

import dpctl
import dpnp
import numpy

[device] = [device for device in dpctl.get_devices() if device.name.startswith("OxCL")]
values = numpy.random.default_rng(1).integers(1000, size=(300, 200))
array = dpnp.asarray(values, device=device)
for operation in [
    lambda np, a: np.sqrt(a) * a[0],
    lambda np, a: a.sum(axis=0) + a.max(),
    lambda np, a: np.cumsum(a),
    lambda np, a: np.sort(a.T),
    lambda np, a: a[a % 3 == 0],
    lambda np, a: np.prod(a[:, :3], axis=1),
]:
    numpy.testing.assert_allclose(
        dpnp.asnumpy(operation(dpnp, array)), operation(numpy, values)
    )
