"""Launches, asynchronous work and memory, with the real engine and a fake GPU."""

import tempfile
import unittest

from daemon import Daemon
from fake_gpu import fake_machine

ADDRESS = "unsigned at(const void* p) { return __cvta_generic_to_shared(p); }\n"
MBARRIER = {
    "prelude": ADDRESS + "__shared__ uint64_t bar;",
    "setup": 'if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(at(&bar)) : "memory");',
}
ARRIVE = 'asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(at(&bar)) : "memory");'
WAIT = """asm volatile("{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra W; }"
  :: "r"(at(&bar)), "r"(phase) : "memory");"""
CLUSTER_SYNC = 'asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");'
DYNAMIC = {"expr": "tile[i]", "args": ["unsigned i = lane"], "prelude": "extern __shared__ float tile[];"}
LOAD = {"expr": "g[k]", "args": ["unsigned k = lane"], "prelude": "__device__ unsigned g[1 << 16];"}


def barrier(count):
    return f'asm volatile("bar.sync 1, {count};" ::: "memory");'


def codes(run):
    return {note["code"] for note in run["notes"]}


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        machine = fake_machine(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.daemon = cls.enterClassContext(Daemon(env=machine))
        cls.rows = {row["title"]: row for row in cls.daemon.get("/api/v1/catalogue")}
        cls.wgmma = cls.rows["wgmma m64n8k16, f16 into f32"]

    def measured(self, request):
        run = self.daemon.post(request).json
        self.assertEqual((run["status"], run["verdict"]), ("measured", "verified"), run["error"] or run["notes"])
        self.assertTrue(run["latency"] and run["throughput"], run["notes"])
        return run

    def timed_sass(self, run, role):
        kernels = self.daemon.get(f"/api/v1/runs/{run['id']}/artifacts")["kernels"]
        sass = next(kernel["sass"] for kernel in kernels if kernel["role"] == role and kernel["accepted"])
        return sass[sass.index("PMTRIG 0xf100") :].split("PMTRIG 0xf200")


class Launches(Case):
    def test_what_is_left_out_is_chosen_from_the_code(self):
        phases = {"expr": ARRIVE + WAIT + "phase ^= 1;", "args": ["unsigned phase = 0"]}
        for request, launch, guessed in [
            ({"expr": "a * b"}, (32, 1, 0, False), False),
            ({"expr": "a * b", "threads": 96}, (96, 1, 0, True), False),
            ({"expr": "__syncwarp(); return a * b;"}, (32, 1, 0, False), False),
            ({"expr": "__syncthreads()"}, (256, 1, 0, True), True),
            ({"expr": "f()", "prelude": "__noinline__ void f() { __syncthreads(); }"}, (256, 1, 0, True), True),
            ({"expr": barrier(96)}, (96, 1, 0, True), False),
            ({"expr": 'asm volatile("bar.sync 1, %0;" :: "r"(160) : "memory");'}, (160, 1, 0, True), False),
            (phases | MBARRIER, (64, 1, 0, True), False),
            (self.wgmma, (128, 1, 0, True), False),
            ({"expr": CLUSTER_SYNC, "threads": 64}, (64, 2, 0, True), False),
            (DYNAMIC, (32, 1, 227 * 1024, False), False),
            (DYNAMIC | {"shared_bytes": 227 * 1024}, (32, 1, 227 * 1024, False), False),
        ]:
            with self.subTest(request):
                run = self.measured(request)
                self.assertEqual(tuple(run["launch"].values()), launch)
                self.assertEqual("threads_guessed" in codes(run), guessed)

    def test_dynamic_shared_memory_gets_what_static_data_leaves(self):
        both = {"expr": "tile[i] + fixed[i]", "prelude": DYNAMIC["prelude"] + "__shared__ float fixed[1024];"}
        self.assertEqual(self.measured(DYNAMIC | both)["launch"]["shared_bytes"], 227 * 1024 - 4096)

    def test_a_launch_that_cannot_work_is_refused_with_the_reason(self):
        for request, reason in [
            (self.wgmma | {"threads": 64}, "multiple of 128"),
            ({"expr": "a * b", "cluster": 2, "arch": "sm_80"}, "sm_90 or later"),
            ({"expr": barrier(128), "threads": 64}, "waits for 128 threads"),
            ({"expr": barrier(128), "threads": 256}, "Set threads to 128"),
            (DYNAMIC | {"shared_bytes": 227 * 1024 + 1}, "232448 bytes"),
            (DYNAMIC | {"shared_bytes": 0}, "shared_bytes is 0"),
            ({"expr": 'asm volatile("bar.arrive 1, 64;");'}, "no thread waits"),
            ({"expr": 'asm volatile("barrier.cluster.arrive;");'}, "wait for it"),
            ({"expr": ARRIVE} | MBARRIER, "never waits"),
            ({"expr": ARRIVE + WAIT, "args": ["unsigned phase = 0"]} | MBARRIER, "same parity"),
        ]:
            with self.subTest(request):
                run = self.daemon.post(request).json
                self.assertEqual((run["error"]["code"], run["gpu"]), ("cannot_launch", None))
                self.assertIn(reason, run["error"]["message"])

    def test_a_swept_size_is_a_constant_that_a_variable_may_hide(self):
        runs = self.daemon.run(
            "int cluster = a * threads; return cluster;", type="int", threads=[64, 96], cluster=[1, 2]
        )
        self.assertEqual(
            [(run["launch"]["threads"], run["launch"]["cluster"]) for run in runs], [(64, 1), (64, 2), (96, 1), (96, 2)]
        )
        self.assertIn("0x60", runs[2]["sass"]["text"])

    def test_throughput_counts_every_block_on_the_sm(self):
        whole, quarters = (
            self.measured({"expr": "a * b", "threads": threads})["throughput"] for threads in (1024, 256)
        )
        self.assertEqual((whole["threads"], quarters["threads"]), (1024, 1024))
        self.assertAlmostEqual(quarters["per_cycle_per_sm"] / whole["per_cycle_per_sm"], 1, delta=0.01)
        self.assertAlmostEqual(quarters["per_second"] / quarters["per_cycle_per_sm"] / 132 / 2e9, 1, delta=0.01)


class AsynchronousWork(Case):
    def test_accumulators_stay_in_place(self):
        run = self.measured(self.rows["wgmma m64n256k16, f16 into f32"])
        self.assertEqual((run["arch"], run["latency"]["kind"]), ("sm_90a", "dependent"))
        for role in ("latency", "throughput"):
            self.assertNotRegex(self.timed_sass(run, role)[0], r"PRMT|MOV(\.U32)? R")

    def test_work_that_the_code_leaves_in_flight_is_awaited_before_the_clock(self):
        copy = 'asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(at(s)), "l"(g + k) : "memory");'
        run = self.measured(LOAD | {"expr": copy, "prelude": ADDRESS + LOAD["prelude"] + "__shared__ int s[4];"})
        self.assertEqual(run["latency"]["kind"], "back_to_back")
        loop, after = self.timed_sass(run, "throughput")
        self.assertNotIn("DEPBAR", loop)
        self.assertIn("DEPBAR.LE", after.split("SR_CLOCKLO")[0])

    def test_a_barriers_operands_are_not_probed(self):
        run = self.measured({"expr": ARRIVE + WAIT + "phase ^= 1;", "args": ["unsigned phase = 0"]} | MBARRIER)
        self.assertLessEqual({"carried", "not_probed"}, codes(run))
        self.assertIsNone(run["value_cases"])

    def test_a_bad_tensor_map_is_a_compile_error(self):
        prelude = "__device__ __align__(128) float g[64][64];\nOPCLOCK_TENSOR_MAP(map, g, {});"
        for tile, reason in [("float[8][3]", "16 bytes"), ("float[8]", "dimensions"), ("float[8][64], 128", "swizzle")]:
            with self.subTest(tile):
                error = self.daemon.post({"expr": "a", "prelude": prelude.format(tile)}).json["error"]
                self.assertIn(reason, error["message"])

    def test_tcgen05_is_listed_and_not_judged(self):
        load = 'asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(b) : "r"(a));'
        run = self.daemon.run(load, type="unsigned", arch="sm_100a")
        self.assertEqual((run["status"], run["verdict"], run["estimate"]), ("compiled", "unverified", None))
        self.assertIn("LDTM", run["sass"]["opcodes"])

    def test_flops_and_bytes_are_counted_from_the_sass(self):
        wide = {"prelude": "__device__ float4 g[32];", "expr": "float4 v = g[k]; return v;"}
        for request, flops, size in [
            ({"expr": "a * b + c"}, 2, None),
            ({"expr": "__hfma2(a, b, c)", "type": "half2"}, 4, None),
            ({"expr": "a * b", "type": "half"}, 1, None),
            ({"expr": "a * b", "type": "int"}, None, None),
            (self.rows["mma m16n8k16, f16 into f32"], 2 * 16 * 8 * 16 / 32, None),
            (self.wgmma, 2 * 64 * 8 * 16 / 128, None),
            (LOAD | wide, None, 16),
            (LOAD | {"expr": "k < 16 ? g[k] : 0"}, None, None),
            (DYNAMIC, None, 4),
        ]:
            with self.subTest(request):
                rate = self.measured(request)["throughput"]
                for name, each in (("flops_per_second", flops), ("bytes_per_second", size)):
                    self.assertEqual(rate[name] and round(rate[name] / rate["per_second"], 0), each)


class Memory(Case):
    def test_a_load_has_a_ladder(self):
        run = self.measured(LOAD)
        memory = run["memory"]
        self.assertEqual((memory["served_by"], memory["l1"]["cycles"]), ("L1", run["latency"]["cycles"]))
        self.assertAlmostEqual(memory["l2"]["cycles"] - memory["l1"]["cycles"], 250, delta=1)
        self.assertAlmostEqual(memory["dram"]["cycles"] - memory["l1"]["cycles"], 550, delta=1)
        self.assertIsNone(run["latency"]["range"])

    def test_a_latency_that_reaches_l2_is_a_mean_over_placements(self):
        run = self.measured(LOAD | {"expr": "atomicAdd(&g[k], 2u)"})
        self.assertEqual(run["latency"]["range"]["placements"], 256)
        self.assertEqual((run["memory"]["served_by"], run["memory"]["l1"]), ("L2", None))

    def test_arrays_that_cannot_move_leave_a_wide_margin(self):
        pointer = {"expr": "atomicAdd(p + k, 2u)", "prelude": LOAD["prelude"] + "__device__ unsigned* p = g;"}
        run = self.measured(LOAD | pointer)
        self.assertIsNone(run["latency"]["range"])
        self.assertGreaterEqual(run["latency"]["margin"], 0.45)

    def test_only_a_random_index_into_a_large_array_is_drawn_anew(self):
        for size, operand, anew in [
            (1 << 16, "unsigned k = uniform(0, 999) * 32 + lane", True),
            (1 << 16, "unsigned k = random_bits<unsigned>() % 65536", True),
            (1 << 16, "unsigned k = lane * 1024", False),
            (1 << 16, "unsigned k = g[uniform(0, 99)]", False),
            (1 << 10, "unsigned k = uniform(0, 999)", False),
        ]:
            with self.subTest(operand):
                run = self.measured({"expr": "g[k]", "args": [operand], "prelude": f"__device__ unsigned g[{size}];"})
                self.assertEqual(run["sass"]["instructions"], 2)
                for role in ("latency", "throughput"):
                    # The generator's multiplier.
                    self.assertEqual("0x2c9277b5" in self.timed_sass(run, role)[0], anew)

    def test_carry_must_name_an_operand_that_can_change(self):
        for fields in ({"carry": ["j"]}, {"carry": ["k"], "args": ["const unsigned k = lane"]}):
            error = self.daemon.post(LOAD | fields).json["error"]
            self.assertEqual(error["diagnostics"][0]["field"], "carry")

    def test_the_figures_are_for_the_data_that_the_setup_made(self):
        request = {"expr": "v[i] /= b;", "args": ["unsigned i = threadIdx.x"], "setup": "v[threadIdx.x] = 1.5f;"}
        steady = self.measured(request | {"prelude": "__shared__ float v[1024];"})
        self.assertNotIn("data_changes", codes(steady))
        drifting = self.daemon.run(**request, prelude="__shared__ float v[1024]; __device__ int opclock_fake_drift;")
        (later,) = drifting["value_cases"]
        self.assertEqual(later["class"], "later")
        self.assertAlmostEqual(drifting["latency"]["cycles"], steady["latency"]["cycles"], delta=1)
        self.assertAlmostEqual(later["cycles"] - drifting["latency"]["cycles"], 100, delta=1)
