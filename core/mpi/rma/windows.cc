// Making, describing and freeing windows.
#include "core/mpi/rma/windows.h"

#include "absl/strings/str_split.h"
#include "core/collective/values.h"
#include "core/mpi/common/attributes.h"
#include "core/mpi/common/hints.h"

namespace ingot::mpi {
namespace {

bool IsOrdering(const std::string& value) {
  const std::vector<std::string> orders = absl::StrSplit(value, ',');
  return value == "none" || std::ranges::all_of(orders, [](const std::string& order) {
           return order == "rar" || order == "raw" || order == "war" || order == "waw";
         });
}

// These hints only permit weaker guarantees, which Ingot does not use, so it just stores them.
void ApplyWindowHints(Window& window, MPI_Info info) {
  static constexpr KnownHint kKnown[] = {
      {"no_locks", IsBoolean},
      {"accumulate_ordering", IsOrdering},
      {"accumulate_ops",
       [](const std::string& value) { return value == "same_op" || value == "same_op_no_op"; }},
      {"mpi_accumulate_granularity",
       [](const std::string& value) {
         return !value.empty() && value.find_first_not_of("0123456789") == std::string::npos;
       }},
      {"same_size", IsBoolean},
      {"same_disp_unit", IsBoolean}};
  KeepHints(info, kKnown, window.annotations.hints);
}

Window& Open(int flavor, void* base, int64_t size, int64_t disp_unit, MPI_Info info, MPI_Comm comm,
             MPI_Win* win) {
  Communicator& over = IntraOf(comm);
  Require(size >= 0, MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  Require(disp_unit > 0 && disp_unit <= INT_MAX, MPI_ERR_DISP, "disp_unit is ", disp_unit,
          ", and must be a positive int");
  const std::string* spaced = FindHint(HintsOf(info), "alloc_shared_noncontig");
  Need(win, "win");
  const bool back_to_back =
      flavor == MPI_WIN_FLAVOR_SHARED &&
      collective::Combine(over, spaced == nullptr || *spaced != "true", MPI_MAX) != 0;
  Ref<Window> window = Make<Window>(over, flavor, base,
                                    Window::Part{size, disp_unit, AlignmentIn(info)}, back_to_back);
  window->annotations.hints = {{"no_locks", "false"},
                               {"accumulate_ordering", "rar,raw,war,waw"},
                               {"accumulate_ops", "same_op_no_op"},
                               {"mpi_accumulate_granularity", "0"},
                               {"same_size", "false"},
                               {"same_disp_unit", "false"}};
  if (flavor == MPI_WIN_FLAVOR_SHARED || flavor == MPI_WIN_FLAVOR_ALLOCATE)
    window->annotations.hints.emplace_back("alloc_shared_noncontig",
                                           back_to_back ? "false" : "true");
  ApplyWindowHints(*window, info);
  return WindowOf(*win = NewHandle<MPI_Win>(std::move(window)));
}

template <int kFlavor>
void Allocate(MPI_Aint size, Unit disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr,
              MPI_Win* win) {
  void*& base = Need(static_cast<void**>(baseptr), "baseptr");
  base = Open(kFlavor, nullptr, size, disp_unit, info, comm, win).base;
}

Window& DynamicWindowOf(MPI_Win win) {
  Window& window = WindowOf(win);
  Require(window.flavor == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR,
          "win was not made by MPI_Win_create_dynamic");
  return window;
}

}  // namespace

void Win_create(void* base, MPI_Aint size, Unit disp_unit, MPI_Info info, MPI_Comm comm,
                MPI_Win* win) {
  Require(base != nullptr || size <= 0, MPI_ERR_BASE, "base is NULL, but size is ", size);
  Open(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, win);
}

void Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  Open(MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm, win);
}

void Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, CountOut disp_unit, void* baseptr) {
  const Window& window = WindowOf(win);
  Require(window.flavor != MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR,
          "win was made by MPI_Win_create_dynamic");
  const auto usable = [&](int each) {
    return window.MappedAt(each) != nullptr ? window.PartOf(each).size : 0;
  };
  if (rank == MPI_PROC_NULL) {
    for (rank = 0; rank < window.comm->size && window.PartOf(rank).size == 0;) ++rank;
    rank %= window.comm->size;
  }
  CheckRank(*window.comm, rank, "rank");
  Need(size, "size") = usable(rank);
  disp_unit.Set(window.PartOf(rank).unit, "disp_unit");
  Need(static_cast<void**>(baseptr), "baseptr") =
      usable(rank) != 0 ? window.MappedAt(rank) : nullptr;
}

void Win_set_info(MPI_Win win, MPI_Info info) { ApplyWindowHints(WindowOf(win), info); }

void Win_get_info(MPI_Win win, MPI_Info* info_used) {
  Result(info_used, "info_used").Set(NewUsedInfo(WindowOf(win).annotations.hints));
}

void Win_attach(MPI_Win win, void* base, MPI_Aint size) {
  auto& attached = DynamicWindowOf(win).attached();
  Require(size >= 0, MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  const auto begin = reinterpret_cast<uintptr_t>(base);
  const auto after = attached.lower_bound(begin + size);
  Require(after == attached.begin() || std::prev(after)->first + std::prev(after)->second <= begin,
          MPI_ERR_RMA_ATTACH, "base overlaps memory that is attached already");
  attached[begin] = std::max<int64_t>(attached[begin], size);
}

void Win_detach(MPI_Win win, const void* base) {
  Require(DynamicWindowOf(win).attached().erase(reinterpret_cast<uintptr_t>(base)) != 0,
          MPI_ERR_BASE, "base is not attached to win");
}

void Win_get_group(MPI_Win win, MPI_Group* group) {
  Result(group, "group").Set(NewGroup(WindowOf(win).comm->group));
}

void Win_set_name(MPI_Win win, const char* win_name) {
  SetName(WindowOf(win).annotations, win_name);
}

void Win_get_name(MPI_Win win, char* win_name, int* resultlen) {
  GetName(win == MPI_WIN_NULL ? Annotations{"MPI_WIN_NULL"} : WindowOf(win).annotations, win_name,
          resultlen);
}

void Win_free(MPI_Win* win) {
  Window& window = WindowOf(Need(win, "win"));
  DeleteAttributes(*win, window.annotations);
  window.Close();
  window.Release();
  *win = MPI_WIN_NULL;
}

}  // namespace ingot::mpi
