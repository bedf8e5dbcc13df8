// A base that keeps a list of all the living objects of a class. The library lock guards it.
#pragma once

#include <cstdint>

#include "core/base/list.h"

namespace ingot {

template <class T>
class Registered {
 public:
  Registered(const Registered&) = delete;

  // Oldest first. `visit` may make objects, but not destroy any.
  template <class Visit>
  static void ForEach(Visit visit) {
    for (Registered* each = all_.first(); each != nullptr; each = All::After(each))
      visit(static_cast<T&>(*each));
  }
  // How many there have ever been.
  static uint64_t made() { return made_; }

 protected:
  Registered() {
    all_.Append(this);
    ++made_;
  }
  ~Registered() { all_.Remove(this); }

 private:
  static ListLinks<Registered>& LinksIn(Registered& each) { return each.links_; }
  using All = List<Registered, LinksIn>;

  static inline All all_;
  static inline uint64_t made_ = 0;
  ListLinks<Registered> links_;
};

}  // namespace ingot
