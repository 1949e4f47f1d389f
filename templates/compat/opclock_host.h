// Stands in for the standard headers that only host code can use. Their commonest types have the size that they have in
// libstdc++ and no members, so that a class which holds one keeps its layout, and code that uses one does not compile.
#ifndef OPCLOCK_HOST_H
#define OPCLOCK_HOST_H

#include "algorithm"
#include "math.h"
#include "stdint.h"

namespace std {
template <int Words> class opclock_opaque { void* opclock_words[Words]; };

template <class> struct hash;
template <class, class = char> struct formatter;
template <class Char> struct char_traits;
template <class Char, class = char_traits<Char>> class basic_ostream;
template <class Char, class = char_traits<Char>> class basic_istream;
using ostream = basic_ostream<char>;
using istream = basic_istream<char>;

struct string : opclock_opaque<4> {
  string();
  string(const char*);
};
template <class> class vector : opclock_opaque<3> {};
template <> class vector<bool> : opclock_opaque<5> {};
template <class> class unique_ptr : opclock_opaque<1> {};
template <class> class shared_ptr : opclock_opaque<2> {};
template <class> class function : opclock_opaque<4> {};
template <class, class> class map : opclock_opaque<6> {};
template <class> class set : opclock_opaque<6> {};
template <class, class> class unordered_map : opclock_opaque<7> {};
template <class> class unordered_set : opclock_opaque<7> {};
class mutex : opclock_opaque<5> {};
}

#endif
