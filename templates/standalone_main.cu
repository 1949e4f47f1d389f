int main() {
  opclock::host::Measurement measurement;
  measurement.row_bytes = ${row_bytes};
  measurement.arguments.target_cycles = ${target_cycles};
  measurement.arguments.samples = ${samples};
  measurement.arguments.warm_cycles = ${warm_cycles};
  measurement.arguments.setup_in_each_block = ${setup_in_each_block};
  measurement.whole_gpu = ${whole_gpu};
  measurement.latency_scale = ${latency_scale};
  measurement.link_cycles = ${link_cycles};
  measurement.latency = {${latency}};
  measurement.throughput = {${throughput}};
  measurement.clock =${clock};
  return opclock::host::run(measurement);
}
