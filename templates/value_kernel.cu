
extern "C" __global__ void @bounds@ opclock_value(opclock::protocol::Buffer* buffer, opclock::protocol::Arguments arguments) {
  opclock::value_kernel<opclock_problem, @probes@>(buffer, arguments);
}
