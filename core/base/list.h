// A doubly linked list through its elements, which neither allocates nor points to itself, so it
// can be a value in a flat hash map.
#pragma once

namespace ingot {

template <class T>
struct ListLinks {
  T* previous;
  T* next;
};

// `LinksOf` gives the links of an element that this list uses.
template <class T, ListLinks<T>& (*LinksOf)(T&)>
class List {
 public:
  bool empty() const { return first_ == nullptr; }
  T* first() const { return first_; }
  static T* After(T* element) { return LinksOf(*element).next; }

  void Append(T* element) {
    LinksOf(*element) = {last_, nullptr};
    (last_ != nullptr ? LinksOf(*last_).next : first_) = element;
    last_ = element;
  }

  void Prepend(T* element) {
    LinksOf(*element) = {nullptr, first_};
    (first_ != nullptr ? LinksOf(*first_).previous : last_) = element;
    first_ = element;
  }

  // Null stands for the end.
  void RemoveBefore(T* element) {
    first_ = element;
    (element != nullptr ? LinksOf(*element).previous : last_) = nullptr;
  }

  void Remove(T* element) {
    const auto [previous, next] = LinksOf(*element);
    (previous != nullptr ? LinksOf(*previous).next : first_) = next;
    (next != nullptr ? LinksOf(*next).previous : last_) = previous;
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
};

}  // namespace ingot
