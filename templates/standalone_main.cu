@declarations@
int main() {
  opclock::host::Measurement measurement;
  measurement.buffer_bytes = @buffer_bytes@;
  measurement.clock = opclock_clock;
  measurement.latency = {@latency@
  };
  measurement.link_cycles = @link_cycles@;
  measurement.throughput = {@throughput@
  };
  measurement.whole_gpu = @whole_gpu@;
  measurement.setup_in_each_block = @setup_in_each_block@;
  return opclock::host::run(measurement);
}
