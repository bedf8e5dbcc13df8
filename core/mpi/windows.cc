// Making, describing and freeing windows.
#include "core/mpi/windows.h"

#include "core/mpi/attributes.h"

namespace ingot::mpi {
namespace {

Ref<Window> Open(int flavor, int64_t size, int64_t disp_unit, MPI_Info info, MPI_Comm comm,
                 MPI_Win* win) {
  Communicator& over = IntraOf(comm);
  Require(size >= 0, MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  Require(disp_unit > 0 && disp_unit <= INT_MAX, MPI_ERR_DISP, "disp_unit is ", disp_unit,
          ", and must be a positive int");
  HintsOf(info);
  Need(win, "win");
  Ref<Window> window = Make<Window>(over, flavor);
  window->size = size;
  window->displacement_unit = static_cast<int>(disp_unit);
  return window;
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
  Ref<Window> window = Open(MPI_WIN_FLAVOR_CREATE, size, disp_unit, info, comm, win);
  window->base = base;
  *win = Issue<MPI_Win>(std::move(window));
}
INGOT_EXPORT_SIZED(Win_create, 6);

void Win_allocate(MPI_Aint size, Unit disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr,
                  MPI_Win* win) {
  void*& base = Need(static_cast<void**>(baseptr), "baseptr");
  Ref<Window> window = Open(MPI_WIN_FLAVOR_ALLOCATE, size, disp_unit, info, comm, win);
  if (size > 0) {
    auto memory = platform::Mapping::Private(size);
    Require(memory.ok(), MPI_ERR_NO_MEM, memory.status().message());
    window->allocated = *std::move(memory);
  }
  base = window->base = window->allocated.data();
  *win = Issue<MPI_Win>(std::move(window));
}
INGOT_EXPORT_SIZED(Win_allocate, 6);

void Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  Ref<Window> window = Open(MPI_WIN_FLAVOR_DYNAMIC, 0, 1, info, comm, win);
  *win = Issue<MPI_Win>(std::move(window));
}
INGOT_EXPORT(Win_create_dynamic, 3);

void Win_attach(MPI_Win win, void* base, MPI_Aint size) {
  auto& attached = DynamicWindowOf(win).attached;
  Require(size >= 0, MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  const auto begin = reinterpret_cast<uintptr_t>(base);
  const auto after = attached.lower_bound(begin + size);
  Require(after == attached.begin() || std::prev(after)->first + std::prev(after)->second <= begin,
          MPI_ERR_RMA_ATTACH, "base overlaps memory that is attached already");
  attached[begin] = size;
}
INGOT_EXPORT(Win_attach, 3);

void Win_detach(MPI_Win win, const void* base) {
  Require(DynamicWindowOf(win).attached.erase(reinterpret_cast<uintptr_t>(base)) != 0, MPI_ERR_BASE,
          "base is not attached to win");
}
INGOT_EXPORT(Win_detach, 2);

void Win_get_group(MPI_Win win, MPI_Group* group) {
  Need(group, "group") = IssueGroup(WindowOf(win).comm->group);
}
INGOT_EXPORT(Win_get_group, 2);

void Win_set_name(MPI_Win win, const char* win_name) {
  SetName(WindowOf(win).annotations, win_name);
}
INGOT_EXPORT(Win_set_name, 2);

void Win_get_name(MPI_Win win, char* win_name, int* resultlen) {
  GetName(win == MPI_WIN_NULL ? Annotations{"MPI_WIN_NULL"} : WindowOf(win).annotations, win_name,
          resultlen);
}
INGOT_EXPORT(Win_get_name, 3);

void Win_free(MPI_Win* win) {
  Window& window = WindowOf(Need(win, "win"));
  DeleteAttributes(*win, window.annotations);
  window.Close();
  window.Release();
  *win = MPI_WIN_NULL;
}
INGOT_EXPORT(Win_free, 1);

}  // namespace ingot::mpi
