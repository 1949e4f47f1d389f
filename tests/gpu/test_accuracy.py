"""Accuracy checks on a real GPU, against answers that arithmetic alone gives."""

from gpu_case import GpuCase


class OnGpu(GpuCase):
    def check(self, expr, reference, over=None, **fields):
        run = self.daemon.run(expr, accuracy={"reference": reference, "over": over or {}}, **fields)
        self.assertIsNone(run["error"])
        print(f"\n{expr}: {run['accuracy']['inputs']} inputs in {run['timings_ms']['accuracy']} ms")
        return run["accuracy"]

    def test_correctly_rounded_operations_never_differ(self):
        for expr, reference, kind, exhaustive in [
            ("sqrtf(a)", "sqrt((double)a)", "float", True),
            ("a / b", "(double)a / b", "float", False),
            ("a * b", "(double)float(a) * float(b)", "__half", True),
            ("a * b", "(double)float(a) * float(b)", "__nv_bfloat16", True),
        ]:
            with self.subTest(expr=expr, type=kind):
                found = self.check(expr, reference, type=kind)
                self.assertEqual((found["differing"], found["exhaustive"]), (0, exhaustive))
                self.assertAlmostEqual(found["max_ulp"], 0.5, delta=0.001)

    def test_flags_reach_the_expression_alone(self):
        found = self.check("a * 2", "a * 2", flags=["--ftz=true"])
        self.assertEqual(found["differing"], 2 * (2**23 - 1))

    def test_halving_and_shifting_differ_on_negative_odd_numbers(self):
        found = self.check("a >> 1", "a / 2", type="int")
        self.assertEqual(found["differing"], 2**30)
        self.assertEqual(found["first_difference"], {"operands": {"a": "-1"}, "got": "-1", "expected": "0"})

    def test_a_table_is_read_within_its_range(self):
        setup = "for (int k = threadIdx.x; k < 256; k += blockDim.x) squares[k] = k * k + (k == 200);"
        for space in ("__shared__", "__device__"):
            fields = {"args": ["int i = lane"], "prelude": f"{space} int squares[256];", "setup": setup}
            found = self.check("squares[i]", "i * i", {"i": [0, 255]}, **fields)
            self.assertEqual((found["differing"], found["first_difference"]["operands"]), (1, {"i": "200"}))

    def test_a_fault_names_the_operand_to_bound(self):
        fields = {"args": ["int i = lane"], "prelude": "__device__ int table[32];", "accuracy": {"reference": "0"}}
        self.assertIn("any value of i", self.daemon.run("table[i]", **fields)["error"]["message"])
