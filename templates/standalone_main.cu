int main() {
  opclock::host::Measurement measurement;
  measurement.row_bytes = ${row_bytes};
  measurement.cluster = ${cluster};
  measurement.shared_bytes = ${shared_bytes};
  measurement.arrays = {${arrays}};
  measurement.tensor_maps = {${tensor_maps}};
  measurement.whole_gpu = ${whole_gpu};
  measurement.link_cycles = ${link_cycles};
  measurement.latency = {${latency}};
  measurement.throughput = {${throughput}};
  measurement.clock =${clock};
  return opclock::host::run(measurement);
}
