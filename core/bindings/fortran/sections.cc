#include "core/bindings/fortran/sections.h"

#include "core/mpi/common/requests.h"

namespace ingot::bindings {
namespace {

int64_t BytesIn(const Descriptor& section, int dimensions) {
  int64_t bytes = section.element_bytes;
  for (int i = 0; i < dimensions; ++i) bytes *= section.Extent(i);
  return bytes;
}

// From the first element, to a byte of the contiguous copy.
int64_t OffsetOf(const Descriptor& section, int64_t place) {
  int64_t offset = place % section.element_bytes;
  int64_t index = place / section.element_bytes;
  for (int i = 0; i < section.rank; index /= section.Extent(i++))
    offset += index % section.Extent(i) * section.Stride(i);
  return offset;
}

// Calls `visit(element, place in the copy)` for each element, in order.
template <class Visit>
void EachElement(const Descriptor& section, Visit visit) {
  const int64_t total = BytesIn(section, section.rank);
  for (int64_t place = 0; place < total;) {
    std::byte* element = static_cast<std::byte*>(section.base) + OffsetOf(section, place);
    for (int64_t i = 0; i < section.Extent(0); ++i, place += section.element_bytes)
      visit(element + i * section.Stride(0), place);
  }
}

class StagedOperation final : public mpi::Operation {
 public:
  void Start() override {
    for (Staged& each : copies) each.CopyIn();
    inner->Start();
  }
  bool done() override { return inner->done(); }
  void Finish(MPI_Status* status) override {
    for (Staged& each : copies) each.CopyOut();
    inner->Finish(status);
  }

  std::vector<Staged> copies;
  std::unique_ptr<Operation> inner;
};

}  // namespace

void WithSections(const char* name, int* ierror, absl::FunctionRef<void()> call) {
  try {
    call();
  } catch (...) {
    const LibraryLock::Held held;
    Fortran::Return(mpi::Raise(name, {}), ierror);
  }
}

Ref<Datatype> TypeInSection(const Descriptor& section, int64_t count, int datatype) {
  if (section.contiguous() || count <= 0) return {};
  const LibraryLock::Held held;
  const Buffer items = mpi::BufferOf(section.base, count, FromNumber<MPI_Datatype>(datatype));
  const Datatype& type = *items.type;
  if (items.bytes() == 0) return {};
  const auto [low, high] = SpanOf(count, type, 0);
  Require(low >= 0 && high <= BytesIn(section, section.rank), MPI_ERR_BUFFER,
          "count and datatype reach byte ", high, " of an array section that has ",
          BytesIn(section, section.rank));

  // Accumulates and data representations need to know what the elements are.
  const bool typed = type.basic != nullptr && type.basic->gapless &&
                     section.element_bytes % type.basic->size() == 0 &&
                     type.extent % type.basic->size() == 0 && low % type.basic->size() == 0;
  const Datatype& unit = typed ? *type.basic : Predefined(MPI_BYTE);
  const int last = section.rank - 1;
  Ref<Datatype> made;
  if (items.dense() && low == 0 && high % BytesIn(section, last) == 0) {
    made = MakeContiguous(section.element_bytes / unit.size(), unit);
    for (int i = 0; i <= last; ++i)
      made = MakeVector(i < last ? section.Extent(i) : high / BytesIn(section, last), 1,
                        section.Stride(i), *made);
  } else {
    std::vector<TypeBlock> blocks;
    auto add = [&](int64_t first, int64_t bytes, int64_t runs, int64_t stride) {
      for (; runs > 0; --runs, first += stride) {
        for (int64_t place = first, length = 0; place < first + bytes; place += length) {
          length = std::min(first + bytes - place,
                            section.element_bytes - place % section.element_bytes);
          Require(length % unit.size() == 0, MPI_ERR_TYPE,
                  "datatype has an element that straddles two of the array section's");
          blocks.push_back({length / unit.size(), OffsetOf(section, place), &unit});
        }
      }
    };
    WalkRepeated(type.layout, type.extent, 0, 0, items.bytes(), add);
    made = MakeBlocks(blocks);
  }
  made->committed = true;
  return made;
}

Staged::Staged(const Descriptor& section, bool written) : written_(written) {
  std::memcpy(&section_, &section,
              offsetof(Descriptor, dimensions) + section.rank * sizeof section.dimensions[0]);
  if (!section.contiguous()) copy_.resize(BytesIn(section, section.rank));
  CopyIn();
}

void Staged::CopyIn() {
  if (copy_.empty()) return;
  EachElement(section_, [&](const std::byte* element, int64_t place) {
    CopyBytes(&copy_[place], element, section_.element_bytes);
  });
  if (written_) before_ = copy_;
}

void Staged::CopyOut() {
  if (before_.empty()) return;
  EachElement(section_, [&](std::byte* element, int64_t place) {
    if (std::memcmp(&copy_[place], &before_[place], section_.element_bytes) != 0)
      CopyBytes(element, &copy_[place], section_.element_bytes);
  });
  before_.clear();
}

void Staged::KeepFor(int request, std::initializer_list<Staged*> copies) {
  const LibraryLock::Held held;
  auto* own = mpi::FindObject<mpi::UserRequest>(FromNumber<MPI_Request>(request));
  if (own == nullptr) return;
  auto staged = std::make_unique<StagedOperation>();
  staged->copies.reserve(copies.size());
  for (Staged* each : copies) staged->copies.push_back(std::move(*each));
  staged->inner = std::move(own->operation);
  own->operation = std::move(staged);
}

}  // namespace ingot::bindings
