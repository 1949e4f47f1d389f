#pragma once

#include <array>
#include <format>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jit/ptx/features.hpp"
#include "jit/ptx/layout.hpp"

namespace opclock {

/// A value for each word of the operands, or for each result. One without a name is not needed.
using PtxValues = std::vector<PtxValue>;

struct KernelOptions {
  /// The most in a block.
  unsigned threads = 32;
  unsigned cluster = 1;
  /// The most registers for a thread, where the request limits them.
  std::optional<unsigned> registers;
  /// The operands that are loaded anew, linked or fed. The indexes are read from their special registers unless they
  /// are among these.
  OperandMask changing = 0;
  /// It may be launched with as many blocks as run at once.
  bool whole_gpu = false;
  /// It follows `Arguments::script`, and perhaps the step that runs the setup again.
  bool takes_script = false;
  bool repeats_setup = false;
  /// It reads all of the arrays once, after the setup.
  bool warms_l2 = false;
  /// It lets the host fill an operand's slots.
  bool takes_given_operand = false;
  /// It fills the slots of all words, for the host to read.
  bool shows_values = false;
  bool has_line_table = false;
};

/// Writes one kernel around copies of a module's evaluation.
class KernelWriter {
 public:
  /// Where lines go: ahead of all passes, after all passes, or out of line.
  enum class Place : std::uint8_t { before, after, rare };

  KernelWriter(const PtxModule& module, const Features& features, const KernelOptions& options)
      : module_(module), features_(features), options_(options) {}
  KernelWriter(const KernelWriter&) = delete;

  template <class... Args>
  void add(std::format_string<Args...> line, Args&&... args) {
    std::format_to(std::back_inserter(*text_), line, std::forward<Args>(args)...);
    text_->push_back('\n');
  }
  void at(Place place, const std::function<void()>& write);
  /// Adds a loop, with what is to follow it before the clock is read, once its asynchronous work is complete. With
  /// two, passes take them in turn.
  void loop(const std::function<void()>& write_trip, const std::function<void()>& write_tail = {});
  void fence(Fence fence, unsigned number = 0);

  PtxValue new_register(unsigned bits);
  std::string new_label();
  /// Between sizes: a predicate is a value that is not 0, and a half is the low part of a register.
  void move(const PtxValue& to, const PtxValue& from);
  /// A predicate whose value ptxas cannot know, but which it knows the lanes to share.
  PtxValue opaque_predicate(bool value);

  void load(const PtxValue& value, unsigned word);
  /// Loads `words` into new registers of `operands`. A half gets all of a register.
  void load(PtxValues& operands, std::span<const unsigned> words);
  /// Loads the words that the evaluation reads, of the operands in `mask`, but for those in `except`.
  PtxValues load_operands(OperandMask mask, std::span<const unsigned> except = {});
  void store(const PtxValue& value, unsigned slot);

  /// Waits until the thread's stores have arrived, for its block or for the whole GPU.
  void release(bool to_gpu);

  /// Pastes the evaluation, and returns its results. One that has a register in `homes` is made in that register: round
  /// a loop, ptxas does not see through moves of wgmma's accumulators.
  PtxValues evaluate(const PtxValues& operands, const std::map<unsigned, PtxValue>& homes = {});

  /// Makes `word` a value that ptxas has not seen, by one PRMT for each register that keeps its bits but waits for
  /// `after`. ptxas cannot merge a PRMT with the user's logic, as it would a LOP3.
  void link(const PtxValue& word, protocol::WordType type, std::span<const PtxValue> after);
  /// Gives the words that `draws` make new random values, by one PRMT for each register.
  void draw(const Pieces& draws, const PtxValues& operands);
  /// The 32-bit registers that stand for a result in a link.
  PtxValues registers_of(const PtxValue& result);

  /// The kernel, which times its loops in passes.
  std::string timed_kernel();
  /// The kernel, which runs its loop and no more.
  std::string plain_kernel();

 private:
  void paste(const Pieces& pieces, const std::function<void(const Piece&)>& fill);
  void await_async_work();
  [[nodiscard]] bool has_several_blocks() const { return options_.whole_gpu || options_.cluster > 1; }
  std::string prepare();
  [[nodiscard]] std::string bounds() const;
  std::string kernel(const std::string& body);
  std::string& text_at(Place place) { return places_.at(static_cast<std::size_t>(place)); }

  const PtxModule& module_;
  const Features& features_;
  KernelOptions options_;
  std::array<std::string, 3> places_;
  std::vector<std::string> loops_;
  std::string* text_ = places_.data();
  unsigned registers_ = 0;
  unsigned labels_ = 0;
  bool draws_ = false;
};

/// The kernel that reads the SM's clock. `target` is a module's.
std::string clock_kernel(std::string_view target);

}  // namespace opclock
