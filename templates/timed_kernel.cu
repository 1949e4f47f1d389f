
struct @name@_plan {
  static constexpr unsigned chains = @chains@, steps = @steps@, ballast = @ballast@;
  static constexpr bool guarded = @guarded@, positive = @positive@, joins = @joins@, renews_results = @renews_results@;
  static constexpr bool probes = @probes@, whole_gpu = @whole_gpu@, memory = @memory@, loads = @loads@, stores = @stores@;
  static constexpr unsigned linked_operands = @linked_operands@, shared_operands = @shared_operands@;
  static constexpr unsigned operand_words = @operand_words@, result_words = @result_words@, result_registers = @result_registers@;
  __device__ static constexpr bool links(unsigned operand, unsigned word) { return (@links@0ull) >> word & 1; }
};

extern "C" __global__ void @bounds@ @name@(opclock::protocol::Buffer* buffer, opclock::protocol::Arguments arguments) {
  opclock::timed_kernel<opclock::@shape@, opclock_problem, @name@_plan>(buffer, arguments);
}
