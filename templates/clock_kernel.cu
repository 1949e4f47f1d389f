
extern "C" __global__ void opclock_clock(opclock::protocol::Buffer* buffer, opclock::protocol::Arguments arguments) {
  opclock::clock_kernel(buffer, arguments);
}
