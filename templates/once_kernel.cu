
extern "C" __global__ void @bounds@ opclock_once(opclock::protocol::Buffer* buffer, opclock::protocol::Arguments arguments) {
  opclock::once_kernel<opclock_problem>(buffer, arguments);
}
