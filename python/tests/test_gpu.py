"""`Scheme.step` on CuPy's and PyTorch's arrays. As a script, this needs only NumPy, CuPy and PyTorch."""

import importlib.util
import itertools
import json
import os
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

import wsm5

Arrays = dict[str, Any]


def clouds(scheme: str, dtype: str, order: str) -> Arrays:
    """Random clouds in a standard atmosphere, with the axes j, k and i in this order."""
    random = np.random.default_rng(5)
    z = np.broadcast_to((np.arange(40)[:, None] + 0.5) * 300, (24, 40, 100))
    t = 298 - 6.5e-3 * z + random.uniform(-3, 3, z.shape)
    p = 1e5 * np.exp(-z / 8000)
    pii = (p / 1e5) ** (2 / 7)
    volumes = {"th": t / pii, "pii": pii, "p": p, "den": p / (287 * t), "delz": np.full(z.shape, 300.0)}
    volumes |= {"q": 0.018 * np.exp(-z / 2300), "pcond": 0 * z, "refl_10cm": 0 * z}
    for name in ["qc", "qi", "qr", "qs", "qg"][: 5 if scheme == "wsm6" else 4]:
        volumes[name] = random.uniform(-1e-3, 1e-3, z.shape).clip(0)
    arrays = {name: np.einsum(f"jki->{order}", array) for name, array in volumes.items()}
    arrays["rain"] = np.einsum(f"ji->{order.replace('k', '')}", np.ones((24, 100)))
    return {name: np.array(array, dtype, order="C") for name, array in arrays.items()}


class Checks:
    """What holds for either library."""

    module = ""
    library: Any

    @classmethod
    def setUpClass(cls) -> None:
        try:
            cls.library = importlib.import_module(cls.module)
            wsm5.Scheme(backend="gpu")
        except (ImportError, RuntimeError) as error:
            if os.environ.get("REQUIRE_GPU") == "1":
                raise
            raise unittest.SkipTest(f"NOT RUN: this needs {cls.module} and a GPU ({error})") from None

    def to_gpu(self, arrays: Arrays) -> Arrays:
        on_gpu = {"device": "cuda"} if self.module == "torch" else {}
        return {name: self.library.asarray(array, **on_gpu) for name, array in arrays.items()}

    def assert_equal(self, got: Arrays, wanted: Arrays) -> None:
        for name, array in got.items():
            on_host = array.cpu().numpy() if self.module == "torch" else array.get()
            np.testing.assert_array_equal(on_host, wanted[name], err_msg=name)

    def test_the_cpus_bits(self) -> None:
        for name, dtype in itertools.product(["wsm5", "wsm6"], ["f4", "f8"]):
            gpu, cpu = wsm5.Scheme(name), wsm5.Scheme(name, backend="cpu")
            for order in "jki", "kji", "ijk":
                host = clouds(name, dtype, order)
                device = self.to_gpu(host)
                for _ in range(2):
                    gpu.step(20, level_axis=order.index("k"), **device)
                    cpu.step(20, level_axis=order.index("k"), **host)
                assert (host["rain"] > 1).any()
                self.assert_equal(device, host)

    def test_parameters_by_column(self) -> None:
        host = clouds("wsm6", "f4", "jki")
        host["xncr"] = np.random.default_rng(5).uniform(5e7, 1e9, host["rain"].shape).astype("f4")
        device = self.to_gpu(host)
        for arrays, backend in (host, "cpu"), (device, "gpu"):
            parameters = {"xncr": arrays.pop("xncr")}
            wsm5.Scheme("wsm6", backend=backend).step(20, level_axis=1, parameters=parameters, **arrays)
        self.assert_equal(device, host)

    def test_a_window_and_a_single_column(self) -> None:
        scheme = wsm5.Scheme()
        for level_axis, j, i in (1, slice(2, 20), slice(3, 77)), (0, 5, 7):
            host = clouds("wsm5", "f4", "jki")
            device = self.to_gpu(host)
            for arrays in host, device:
                scheme.step(20, level_axis=level_axis, **{name: a[j, ..., i] for name, a in arrays.items()})
            self.assert_equal(device, host)

    def test_the_step_waits_its_turn_on_the_callers_stream(self) -> None:
        host, scheme = clouds("wsm5", "f4", "jki"), wsm5.Scheme()
        device, given = self.to_gpu(host), self.to_gpu(host)
        scheme.step(20, level_axis=1, **device)
        scheme.step(20, level_axis=1, **host)
        busy = self.to_gpu({"busy": np.ones(1 << 27, "f4")})["busy"]
        cuda = self.library.cuda
        with cuda.stream(cuda.Stream()) if self.module == "torch" else cuda.Stream(non_blocking=True):
            # The input is restored only behind much other work.
            for _ in range(500):
                busy *= 1
            for name, array in device.items():
                array[...] = given[name]
            scheme.step(20, level_axis=1, **device)
            self.assert_equal(device, host)

    def test_bad_input_raises(self) -> None:
        scheme = wsm5.Scheme()
        for order, place in ("jki", (3, 7, 15)), ("ijk", (15, 3, 7)):
            device = self.to_gpu(clouds("wsm5", "f4", order))
            device["qr"][place] = float("nan")
            with np.testing.assert_raises_regex(wsm5.BadValueError, rf"qr = NaN at index \({str(place)[1:-1]}\)"):
                scheme.step(20, level_axis=order.index("k"), **device)
        with np.testing.assert_raises_regex(ValueError, "share memory"):
            scheme.step(20, level_axis=2, **device | {"qs": device["qi"]})
        with np.testing.assert_raises_regex(ValueError, "top down"):
            scheme.step(20, level_axis=2, **device | {"p": 2e5 - device["p"]})


class TestCupy(Checks, unittest.TestCase):
    module = "cupy"

    def test_arrays_on_another_gpu_than_the_current_one(self) -> None:
        if self.library.cuda.runtime.getDeviceCount() < 2:
            self.skipTest("NOT RUN: this needs two GPUs")
        host = clouds("wsm5", "f4", "ijk")
        with self.library.cuda.Device(1):
            device = self.to_gpu(host)
        for arrays in host, device:
            wsm5.Scheme(device=1).step(20, level_axis=2, **arrays)
        self.assert_equal(device, host)


class TestTorch(Checks, unittest.TestCase):
    module = "torch"

    def test_no_array_is_copied_to_the_host(self) -> None:
        device, scheme = self.to_gpu(clouds("wsm5", "f4", "jki")), wsm5.Scheme()
        scheme.step(20, level_axis=1, **device)
        with tempfile.NamedTemporaryFile("r") as trace:
            with self.library.profiler.profile(activities=[self.library.profiler.ProfilerActivity.CUDA]) as profile:
                scheme.step(20, level_axis=1, **device)
            profile.export_chrome_trace(trace.name)
            events = json.loads(Path(trace.name).read_text())["traceEvents"]
        assert any(event.get("cat") == "kernel" for event in events)
        assert sum(event["args"]["bytes"] for event in events if event.get("cat") == "gpu_memcpy") < 4096


class TestTorchOnTheCpu(unittest.TestCase):
    """`make check-wheel` runs these with old releases of PyTorch and NumPy."""

    def setUp(self) -> None:
        if not importlib.util.find_spec("torch"):
            self.skipTest("NOT RUN: this needs torch; `make check-wheel` installs it")
        self.torch = importlib.import_module("torch")

    def tensors(self, arrays: Arrays) -> Arrays:
        return {name: self.torch.tensor(array) for name, array in arrays.items()}

    def test_tensors_are_stepped_in_place(self) -> None:
        for dtype, order in ("f8", "kji"), ("f4", "ijk"):
            arrays = clouds("wsm5", dtype, order)
            tensors = self.tensors(arrays)
            for each in arrays, tensors:
                wsm5.Scheme().step(20, level_axis=order.index("k"), **each)
            assert (arrays["rain"] > 1).any()
            np.testing.assert_equal({name: tensor.numpy() for name, tensor in tensors.items()}, arrays)

    def test_what_cannot_be_written_is_refused(self) -> None:
        tensors = self.tensors(clouds("wsm5", "f4", "jki"))
        broadcast, tracked = self.torch.zeros(1).expand_as(tensors["q"]), tensors["qc"].clone().requires_grad_()
        for qc, message in (broadcast, "qc is broadcast"), (tracked, "qc requires a gradient"):
            with np.testing.assert_raises_regex((TypeError, ValueError), message):
                wsm5.Scheme().step(20, level_axis=1, **tensors | {"qc": qc})


if __name__ == "__main__":
    unittest.main(verbosity=2)
