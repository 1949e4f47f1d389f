"""Blocks, warpgroups, clusters and asynchronous copies on a real GPU."""

import itertools

from gpu_case import GpuCase, Json

TENSOR_LOAD = "tensor copy to shared and wait, 32 x 64 floats"
# With these keys, lane 0 starts with the greatest and must end with the least.
KEYS = "int4 keys = make_int4(5000 - threadIdx.x, 4000 - threadIdx.x, 3000 - threadIdx.x, 2000 - threadIdx.x)"
SORT = "int items[4] = {{keys.x, keys.y, keys.z, keys.w}};\n{};\nreturn make_int2(items[0], items[3]);"


def cub_request(header: str, kind: str, expr: str, operand: str = "int a = threadIdx.x + 1") -> Json:
    """A warp's collective has room for each warp of the largest block; a block's is for 256 threads."""
    in_block = header.startswith("block/")
    room = "room" if in_block else "room[32]"
    return {
        "title": kind,
        "expr": expr.replace("OP", "Op(room)" if in_block else "Op(room[threadIdx.x / 32])"),
        "args": [operand],
        "prelude": f"#include <cub/{header}.cuh>\nusing Op = cub::{kind};\n__shared__ Op::TempStorage {room};",
    } | ({"threads": 256} if in_block else {})


def without(request: Json, *fields: str) -> Json:
    return {name: value for name, value in request.items() if name not in fields}


class Launches(GpuCase):
    def test_the_catalogues_rows_for_them_are_measured(self) -> None:
        self.need_hopper()
        kinds = {"block", "cluster", "copy", "tensor", "clock"}
        for run in self.batch(row for row in self.catalogue.values() if row["tags"][1] in kinds):
            with self.subTest(run["title"]):
                self.assert_measured(run)

    def test_a_barrier_costs_more_in_a_larger_block(self) -> None:
        sizes = [32, 256, 1024]
        runs = self.daemon.run("__syncthreads()", sweep={"threads": sizes})
        self.assertEqual([run["launch"]["threads"] for run in runs], sizes)
        for smaller, larger in itertools.pairwise(runs):
            self.assertLess(smaller["latency"]["cycles"], larger["latency"]["cycles"])

    def test_a_launch_that_is_left_out_is_chosen_from_the_code(self) -> None:
        self.need_hopper()
        dynamic = {"expr": "tile[i]", "args": ["unsigned i = lane"], "prelude": "extern __shared__ float tile[];"}
        runs = self.batch(
            [
                {"expr": 'asm volatile("bar.sync 1, 96;" ::: "memory");'},
                self.catalogue["wgmma m64n8k16, f16 into f32"],
                without(self.catalogue["cluster barrier, 2 blocks"], "threads", "cluster"),
                dynamic,
            ]
        )
        for run in runs:
            self.assert_measured(run)
        named_barrier, wgmma, cluster, shared = runs
        self.assertEqual(named_barrier["launch"]["threads"], 96)
        self.assertEqual((wgmma["launch"]["threads"], wgmma["arch"]), (128, "sm_90a"))
        self.assertEqual(cluster["launch"]["cluster"], 2)
        self.assertGreaterEqual(shared["launch"]["shared_bytes"], 32 * 4)

    def test_a_block_reads_the_other_blocks_data(self) -> None:
        self.need_hopper()
        row = self.catalogue["shared load from the other block"]
        run = self.daemon.run(**row | {"setup": "tile[lane] = blockIdx.x % 2 * 1000 + lane + 7;"})
        self.assert_measured(run)
        self.assertEqual(run["value"]["result"], "1007")

    def test_a_tensor_map_brings_the_tile_at_its_coordinates(self) -> None:
        self.need_hopper()
        row = self.catalogue[TENSOR_LOAD]
        fill = """if (blockIdx.x == 0) {
          for (int k = threadIdx.x; k < 64 * 128; k += blockDim.x) matrix[k / 128][k % 128] = k / 128 * 1000 + k % 128;
          __threadfence();
        }
        """
        plain = row | {
            "expr": row["expr"] + "\n__syncwarp();\nreturn make_int2(tile[3][5], tile[31][31]);",
            "args": ["int x = 64", "int y = 32"],
            "setup": fill + row["setup"],
        }
        # A swizzle of 128 bytes moves each 16 bytes of a row by the row's number: column c is at c ^ row % 8 * 4.
        swizzled = (
            row["prelude"]
            .replace("float[32][64]", "float[32][32], 128")
            .replace("__align__(128) float tile[32][64]", "__align__(1024) float tile[32][32]")
        )
        runs = self.batch([plain, plain | {"prelude": swizzled}])
        for run in runs:
            self.assert_measured(run)
        self.assertEqual([run["value"]["result"] for run in runs], ["{35069, 63095}", "{35073, 63067}"])

    def test_cubs_collectives_are_one_request_each(self) -> None:
        scan = "int sum, total;\nOP.InclusiveSum(a, sum, total);\n{}return make_int2(sum, total);"
        barrier = "__syncthreads();\n"
        cases = [
            (cub_request("warp/warp_reduce", "WarpReduce<int>", "OP.Sum(a)"), "528"),
            (cub_request("warp/warp_scan", "WarpScan<int>", scan.format("")), "{1, 528}"),
            (
                cub_request(
                    "warp/warp_merge_sort",
                    "WarpMergeSort<int, 4>",
                    SORT.format("OP.Sort(items, [](int p, int q) { return p < q; })"),
                    KEYS,
                ),
                "{1969, 1972}",
            ),
            (
                cub_request("block/block_reduce", "BlockReduce<int, 256>", f"int s = OP.Sum(a);\n{barrier}return s;"),
                "32896",
            ),
            (cub_request("block/block_scan", "BlockScan<int, 256>", scan.format(barrier)), "{1, 32896}"),
            (
                cub_request(
                    "block/block_radix_sort",
                    "BlockRadixSort<int, 256, 4>",
                    SORT.format("OP.Sort(items);\n__syncthreads()"),
                    KEYS,
                ),
                "{1745, 1748}",
            ),
        ]
        for (_, result), run in zip(cases, self.batch(request for request, _ in cases), strict=True):
            with self.subTest(run["title"]):
                self.assert_measured(run)
                self.assertEqual(run["value"]["result"], result)
