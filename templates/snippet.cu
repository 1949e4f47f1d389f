${includes}
${defines}
${prelude}

struct opclock_values : opclock_thread {
  OPCLOCK_INLINE void opclock_setup() {
${setup}
  }
  OPCLOCK_INLINE auto opclock_operands() {
${declarations}
    return opclock_list_of(${operands});
  }
};
using opclock_operand_list = decltype(opclock_values{}.opclock_operands());

OPCLOCK_INLINE ${result} opclock_evaluate(opclock_operand_list& opclock_list${parameters}) {
${body}
}
${undefines}

struct opclock_snippet : opclock_values {
  using opclock_list = opclock_operand_list;
  static constexpr bool opclock_split = ${split};
  OPCLOCK_INLINE static void opclock_escape() { ${escapes} }
  OPCLOCK_INLINE static auto opclock_call(opclock_list& list) { return opclock_evaluate(list${arguments}); }
};
