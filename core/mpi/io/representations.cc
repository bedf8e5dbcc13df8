// Data representations in files: external32, and the program's own.
#include <map>

#include "core/datatype/external32.h"
#include "core/mpi/common/errors.h"
#include "core/mpi/datatype/type_constructors.h"
#include "core/mpi/io/files.h"

namespace ingot::mpi {
namespace {

std::map<std::string, io::Representation>& Representations() {
  static auto* known = new std::map<std::string, io::Representation>{
      {"external32", {External32Size, ToExternal32, FromExternal32}}};
  return *known;
}

// The program's conversion functions, which take an int or an MPI_Count.
template <class Convert, class Width>
class Conversions {
 public:
  Conversions(Convert* read, Convert* write, MPI_Datarep_extent_function* extent, void* state)
      : read_(read), write_(write), extent_(extent), state_(state) {}

  int64_t SizeOf(const Datatype& type) const {
    MPI_Aint size = 0;
    if (type.predefined != nullptr) {
      // A predefined type and a registered representation never change or go away.
      const LibraryLock::Released released;
      Require(extent_(type.predefined, &size, state_) == MPI_SUCCESS && size >= 0,
              MPI_ERR_CONVERSION, "the extent function of the datarep failed");
      return size;
    }
    for (const auto& [count, member] : type.members) size += count * SizeOf(*member);
    return size;
  }

  // Converts the whole items in `bytes` of the file, and returns their size in memory.
  int64_t Run(bool writing, std::byte* file, int64_t bytes, const Buffer& buffer) const {
    const Buffer items = buffer.Slice(0, bytes / SizeOf(*buffer.type));
    Convert* convert = writing ? write_ : read_;
    if (convert == nullptr) {
      Require(SizeOf(*buffer.type) == buffer.type->size(), MPI_ERR_CONVERSION,
              "the datarep changes sizes, but has no conversion function");
      writing ? Copy(items, Buffer::OfBytes(file, bytes))
              : Copy(Buffer::OfBytes(file, bytes), items);
      return items.bytes();
    }
    const int64_t elements = items.count * items.type->elements;
    Require(std::in_range<Width>(elements), MPI_ERR_VALUE_TOO_LARGE, "the buffer has ", elements,
            " elements; use MPI_Register_datarep_c");
    MPI_Datatype handle = items.type->handle();
    // The call has pinned the type, and `file` is its own memory.
    const LibraryLock::Released released;
    Require(convert(items.address, handle, static_cast<Width>(elements), file, 0, state_) ==
                MPI_SUCCESS,
            MPI_ERR_CONVERSION, "the conversion function of the datarep failed");
    return items.bytes();
  }

 private:
  Convert* read_;
  Convert* write_;
  MPI_Datarep_extent_function* extent_;
  void* state_;
};

template <class Convert, class Width>
void Register(const char* datarep, Convert* read_conversion_fn, Convert* write_conversion_fn,
              MPI_Datarep_extent_function* dtype_file_extent_fn, void* extra_state) {
  try {
    const std::string name = &Need(datarep, "datarep");
    Require(!name.empty() && name.size() < MPI_MAX_DATAREP_STRING, MPI_ERR_ARG,
            "datarep must have 1 to ", MPI_MAX_DATAREP_STRING - 1, " characters");
    Require(name != "native" && name != "internal" && !Representations().contains(name),
            MPI_ERR_DUP_DATAREP, "datarep '", name, "' exists already");
    const Conversions<Convert, Width> own(read_conversion_fn, write_conversion_fn,
                                          &Need(dtype_file_extent_fn, "dtype_file_extent_fn"),
                                          extra_state);
    Representations()[name] = {[own](const Datatype& type) { return own.SizeOf(type); },
                               [own](const Buffer& from, std::byte* file) {
                                 own.Run(true, file, from.count * own.SizeOf(*from.type), from);
                               },
                               [own](std::byte* file, int64_t bytes, const Buffer& to) {
                                 return own.Run(false, file, bytes, to);
                               }};
  } catch (const Error& error) {
    throw ErrorOn{error, {}, ErrorObject{.file = MPI_FILE_NULL}};
  }
}

constexpr auto Register_datarep = Register<MPI_Datarep_conversion_function, int>;
constexpr auto Register_datarep_c = Register<MPI_Datarep_conversion_function_c, MPI_Count>;

}  // namespace

const io::Representation* RepresentationOf(const std::string& datarep) {
  if (datarep == "native" || datarep == "internal") return nullptr;
  const auto found = Representations().find(datarep);
  Require(found != Representations().end(), MPI_ERR_UNSUPPORTED_DATAREP, "datarep is '", datarep,
          "', not native, internal, external32 or one that was registered");
  return &found->second;
}

Ref<const Datatype> InFile(const Datatype& type, const io::Representation* representation) {
  if (representation == nullptr) return &type;
  return Remake(type, [&](const Datatype& basic) {
    return Ref<const Datatype>(
        MakeContiguous(representation->size_of(basic), Predefined(MPI_BYTE)).get());
  });
}

}  // namespace ingot::mpi
