
extern "C" __global__ void opclock_prepare() { opclock::prepare<opclock_snippet>(); }
extern "C" __global__ void opclock_evaluation() { opclock::evaluate<opclock_snippet, ${fed}, ${carried}ull>(); }
