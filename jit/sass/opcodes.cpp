#include "jit/sass/opcodes.hpp"

#include <array>
#include <unordered_map>

namespace opclock {
namespace {

using enum OpClass;

constexpr auto opcodes = std::to_array<OpcodeInfo>({
    {"FADD", float32, "fma", "Adds two floats"},
    {"FMUL", float32, "fma", "Multiplies two floats"},
    {"FFMA", float32, "fma", "Multiplies two floats and adds a third, rounding once"},
    {"FADD2", float32, "fma", "Adds two pairs of floats"},
    {"FMUL2", float32, "fma", "Multiplies two pairs of floats"},
    {"FFMA2", float32, "fma", "Multiplies and adds pairs of floats"},
    {"FSWZADD", float32, "fma", "Adds floats across a group of four lanes"},
    {"FMNMX", simple, "alu", "Takes the smaller or larger of two floats"},
    {"FMNMX3", simple, "alu", "Takes the smallest or largest of three floats"},
    {"FSEL", simple, "alu", "Picks one of two floats by a predicate"},
    {"FSET", simple, "alu", "Compares floats and gives 1.0 or 0.0"},
    {"FSETP", simple, "alu", "Compares floats into a predicate"},
    {"FCHK", special, "xu", "Tests whether a division needs its slow path"},
    {"MUFU", special, "xu", "Approximates a reciprocal, root, logarithm, exponential, sine, cosine or tanh"},
    {"HADD2", half, "fp16", "Adds pairs of 16-bit floats"},
    {"HMUL2", half, "fp16", "Multiplies pairs of 16-bit floats"},
    {"HFMA2", half, "fp16", "Multiplies and adds pairs of 16-bit floats"},
    {"HMNMX2", half, "alu", "Takes the smaller or larger of pairs of 16-bit floats"},
    {"HSET2", half, "fp16", "Compares pairs of 16-bit floats into a register"},
    {"HSETP2", half, "fp16", "Compares pairs of 16-bit floats into predicates"},
    {"DADD", float64, "fp64", "Adds two doubles"},
    {"DMUL", float64, "fp64", "Multiplies two doubles"},
    {"DFMA", float64, "fp64", "Multiplies two doubles and adds a third, rounding once"},
    {"DSETP", float64, "fp64", "Compares doubles into a predicate"},
    {"IADD", simple, "alu", "Adds two integers"},
    {"IADD3", simple, "alu", "Adds up to three integers, with carries in predicates"},
    {"VIADD", simple, "imad", "Adds two integers, whole or as 16-bit pairs"},
    {"IMAD", simple, "imad", "Multiplies two integers and adds a third; also serves to move, add and shift"},
    {"IMUL", simple, "imad", "Multiplies two integers"},
    {"IDP", simple, "imad", "Adds the dot product of packed bytes or shorts to an integer"},
    {"IABS", simple, "alu", "Takes an integer's absolute value"},
    {"IMNMX", simple, "alu", "Takes the smaller or larger of two integers"},
    {"VIMNMX", simple, "alu", "Takes the smaller or larger of two integers, whole or as 16-bit pairs"},
    {"VIMNMX3", simple, "alu", "Takes the smallest or largest of three integers"},
    {"VIADDMNMX", simple, "alu", "Adds two integers, then takes the smaller or larger of that and a third"},
    {"VABSDIFF", simple, "alu", "Adds the absolute difference of two integers to a third"},
    {"VABSDIFF4", simple, "alu", "Takes the absolute differences of packed bytes"},
    {"ISETP", simple, "alu", "Compares integers into a predicate"},
    {"LEA", simple, "alu", "Shifts an integer and adds another"},
    {"LOP", simple, "alu", "Combines two words bit by bit"},
    {"LOP3", simple, "alu", "Combines three words bit by bit, by any truth table"},
    {"PLOP3", simple, "alu", "Combines three predicates by any truth table"},
    {"SHF", simple, "alu", "Shifts a pair of words and keeps one of them"},
    {"SHL", simple, "alu", "Shifts left"},
    {"SHR", simple, "alu", "Shifts right"},
    {"SGXT", simple, "alu", "Extends the low bits of a word"},
    {"BMSK", simple, "alu", "Makes a mask of adjacent bits"},
    {"PRMT", simple, "alu", "Picks four bytes out of two words"},
    {"SEL", simple, "alu", "Picks one of two words by a predicate"},
    {"P2R", simple, "alu", "Copies predicates into a register's bits"},
    {"R2P", simple, "alu", "Copies a register's bits into predicates"},
    {"POPC", special, "xu", "Counts the set bits"},
    {"FLO", special, "xu", "Finds the highest set bit"},
    {"BREV", special, "xu", "Reverses the bits"},
    {"F2F", convert, "xu", "Converts between floating-point formats"},
    {"F2I", convert, "xu", "Converts a floating-point number to an integer"},
    {"I2F", convert, "xu", "Converts an integer to a floating-point number"},
    {"FRND", convert, "xu", "Rounds a floating-point number to a whole one"},
    {"I2FP", convert, "alu", "Converts a 32-bit integer to a float"},
    {"F2FP", convert, "alu", "Converts to or from packed narrow floating-point formats"},
    {"F2IP", convert, "alu", "Converts floats to packed 8-bit integers"},
    {"I2I", convert, "alu", "Converts between integer widths, with saturation"},
    {"I2IP", convert, "alu", "Saturates integers and packs them"},
    {"MOV", move, "alu", "Copies a value"},
    {"R2UR", move, "uniform", "Copies a register into one that the whole warp shares"},
    {"CS2R", move, "alu", "Reads a fast special register: zero or a clock"},
    {"CS2UR", move, "uniform", "Reads a fast special register into one that the whole warp shares"},
    {"S2R", other, "adu", "Reads a special register, such as the thread's index"},
    {"S2UR", other, "adu", "Reads a special register into one that the whole warp shares"},
    {"LEPC", move, "adu", "Takes the address of an instruction"},
    {"SHFL", warp, "lsu", "Reads a register of another lane"},
    {"VOTE", warp, "alu", "Gathers a predicate from every lane"},
    {"VOTEU", warp, "uniform", "Gathers a predicate from every lane into a shared register"},
    {"REDUX", warp, "uniform", "Reduces an integer across the warp"},
    {"CREDUX", warp, "uniform", "Takes the smallest or largest value in the warp"},
    {"MOVM", warp, "lsu", "Transposes an 8 by 8 matrix held by the warp"},
    {"ELECT", warp, "cbu", "Picks one active lane"},
    {"MATCH", other, "adu", "Finds the lanes that hold the same value"},
    {"HMMA", tensor, "tensor", "Multiplies and accumulates matrices of 16-bit or TF32 numbers"},
    {"IMMA", tensor, "tensor", "Multiplies and accumulates matrices of narrow integers"},
    {"DMMA", tensor, "tensor", "Multiplies and accumulates matrices of doubles"},
    {"QMMA", tensor, "tensor", "Multiplies and accumulates matrices of 8-bit floats"},
    {"OMMA", tensor, "tensor", "Multiplies and accumulates matrices of 4-bit floats"},
    {"BMMA", tensor, "tensor", "Multiplies and accumulates matrices of bits"},
    {"HGMMA", ordering, "tensor", "Starts a matrix product of 16-bit numbers across four warps"},
    {"IGMMA", ordering, "tensor", "Starts a matrix product of integers across four warps"},
    {"QGMMA", ordering, "tensor", "Starts a matrix product of 8-bit floats across four warps"},
    {"WARPGROUP", ordering, "tensor", "Opens or awaits a matrix product across four warps"},
    {"LD", load, "lsu", "Loads through a pointer to any kind of memory"},
    {"LDG", load, "lsu", "Loads from global memory"},
    {"LDS", load, "lsu", "Loads from shared memory"},
    {"LDL", load, "lsu", "Loads from the thread's local memory"},
    {"LDSM", load, "lsu", "Loads 8 by 8 matrices from shared memory"},
    {"LDC", load, "adu", "Loads from constant memory"},
    {"LDCU", load, "uniform", "Loads from constant memory into a register that the whole warp shares"},
    {"TEX", load, "tex", "Samples a texture"},
    {"TLD", load, "tex", "Loads from a texture"},
    {"ST", store, "lsu", "Stores through a pointer to any kind of memory"},
    {"STG", store, "lsu", "Stores to global memory"},
    {"STS", store, "lsu", "Stores to shared memory"},
    {"STL", store, "lsu", "Stores to the thread's local memory"},
    {"STSM", store, "lsu", "Stores 8 by 8 matrices to shared memory"},
    {"LDGSTS", store, "lsu", "Starts a copy from global to shared memory"},
    {"ATOM", atomic, "lsu", "Updates any kind of memory atomically"},
    {"ATOMG", atomic, "lsu", "Updates global memory atomically"},
    {"ATOMS", atomic, "lsu", "Updates shared memory atomically"},
    {"RED", atomic, "lsu", "Updates memory atomically and returns nothing"},
    {"REDG", atomic, "lsu", "Updates global memory atomically and returns nothing"},
    {"SYNCS", atomic, "lsu", "Operates on a barrier in shared memory"},
    {"QSPC", other, "lsu", "Tests which kind of memory a pointer leads to"},
    {"BAR", ordering, "adu", "Waits for the block's other warps"},
    {"B2R", other, "adu", "Reads the result of a barrier"},
    {"MEMBAR", ordering, "lsu", "Waits until earlier memory accesses are visible to others"},
    {"FENCE", ordering, "lsu", "Orders accesses that reach memory by different routes"},
    {"CCTL", ordering, "lsu", "Prefetches or invalidates cache lines"},
    {"ERRBAR", ordering, "cbu", "Waits for errors from earlier memory accesses"},
    {"CGAERRBAR", ordering, "cbu", "Waits for errors from earlier accesses across the cluster"},
    {"LDGDEPBAR", ordering, "lsu", "Closes a group of asynchronous copies"},
    {"NANOSLEEP", ordering, "cbu", "Lets the thread sleep"},
    {"BPT", ordering, "cbu", "Traps"},
    {"DEPBAR", control, "cbu", "Waits until few enough earlier instructions are outstanding"},
    {"BRA", control, "cbu", "Branches"},
    {"BRX", control, "cbu", "Branches to an address in a register"},
    {"BRXU", control, "cbu", "Branches to an address in a register that the whole warp shares"},
    {"CALL", control, "cbu", "Calls a subroutine"},
    {"RET", control, "cbu", "Returns from a subroutine"},
    {"EXIT", control, "cbu", "Ends the thread"},
    {"BSSY", control, "cbu", "Names the place where diverging lanes will meet again"},
    {"BSYNC", control, "cbu", "Waits for the lanes that diverged"},
    {"BREAK", control, "cbu", "Leaves a group of lanes that were to meet again"},
    {"BMOV", control, "cbu", "Saves or restores the state of a meeting point"},
    {"WARPSYNC", control, "cbu", "Waits for the named lanes of the warp"},
    {"ENDCOLLECTIVE", control, "cbu", "Ends an operation of several lanes"},
    {"YIELD", control, "cbu", "Lets other lanes of the warp run"},
    {"PMTRIG", control, "cbu", "Raises an event for a profiler; here it only marks a place"},
    {"NOP", control, "cbu", "Does nothing, or only waits"},
});

}  // namespace

std::string_view name_of(OpClass op_class) {
  static constexpr std::array<std::string_view, op_class_count> names{"control",
                                                                      "move",
                                                                      "integer and logic",
                                                                      "wide multiply",
                                                                      "float",
                                                                      "half",
                                                                      "double",
                                                                      "special-function",
                                                                      "conversion",
                                                                      "warp",
                                                                      "tensor",
                                                                      "load",
                                                                      "store",
                                                                      "atomic",
                                                                      "ordering",
                                                                      "other"};
  return names.at(static_cast<std::size_t>(op_class));
}

OpcodeInfo opcode_info(std::string_view opcode) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, OpcodeInfo> map;
    for (const OpcodeInfo& info : opcodes) map.emplace(info.name, info);
    return map;
  }();
  if (opcode.ends_with("32I")) opcode.remove_suffix(opcode.ends_with("_32I") ? 4 : 3);
  if (const auto found = by_name.find(opcode); found != by_name.end()) return found->second;
  // UIADD3 is IADD3 done once for the whole warp, and so on.
  if (const auto found = opcode.starts_with('U') ? by_name.find(opcode.substr(1)) : by_name.end();
      found != by_name.end()) {
    return {found->second.name, found->second.op_class, "uniform", found->second.meaning};
  }
  return {};
}

}  // namespace opclock
